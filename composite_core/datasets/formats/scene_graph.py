"""The Scene Graph data set's own annotations (Johnson et al., 2015)."""

from pathlib import Path

from msgspec import Struct

from composite_core.datasets.draft import NOWHERE, Draft, Rows
from composite_core.datasets.formats.format import Format, corners, named, split_in_name
from composite_core.datasets.formats.unread import read_json_records
from composite_core.datasets.options import ImportOptions

_BOOKKEEPING_KEYS = {"photo_id", "text", "url"}


class _Box(Struct):
    x: float
    y: float
    w: float
    h: float


class _Attribute(Struct):
    attribute: str


class _Object(Struct):
    names: list[str]
    bbox: _Box
    attributes: list[_Attribute] | None = None


class _Relation(Struct):
    objects: tuple[int, int]
    relationship: str


class _Image(Struct):
    filename: str
    objects: list[_Object]
    relationships: list[_Relation] | None = None
    width: float | None = None
    height: float | None = None


def read(files: list[Path], options: ImportOptions) -> Draft:
    rows = Rows()
    for path in files:
        for entry in read_json_records(path, list[_Image], rows, _BOOKKEEPING_KEYS):
            file, size = entry.filename, (entry.width, entry.height)
            image = rows.image(path, file, file, size, split_in_name(path.stem))
            regions = {}
            for index, item in enumerate(entry.objects):
                box = corners(item.bbox.x, item.bbox.y, item.bbox.w, item.bbox.h)
                where = f"{path.name}, {file}, object {index}"
                regions[index] = rows.region(where, image, next(iter(item.names), ""), box)
                if len(item.names) > 1:
                    rows.count_unread(path.name, "names after an object's first")
                rows.attributes(regions[index], [each.attribute for each in item.attributes or []])
            for index, relation in enumerate(entry.relationships or []):
                subject, target = (regions.get(end, NOWHERE) for end in relation.objects)
                where = f"{path.name}, {file}, relationship {index}"
                rows.relation(where, subject, relation.relationship, target)
    return rows.draft()


FORMAT = Format("scene_graph", named(r"sg_\w+_annotations\.json"), read, boxes_upright=False)
