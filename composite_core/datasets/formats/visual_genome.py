"""Visual Genome (Krishna et al., 2017). Its files repeat objects; the first mention counts."""

from pathlib import Path

from msgspec import Struct

from composite_core.datasets.draft import NOWHERE, Draft, Rows
from composite_core.datasets.formats.format import Format, corners, named
from composite_core.datasets.formats.unread import read_json_records
from composite_core.datasets.options import ImportOptions

_BOOKKEEPING_KEYS = {"url", "image_url", "coco_id", "flickr_id", "relationship_id", "synsets"}


class _Image(Struct):
    image_id: int
    width: float | None = None
    height: float | None = None


class _Object(Struct, gc=False):
    object_id: int
    x: float
    y: float
    w: float
    h: float
    name: str = ""
    names: tuple[str, ...] = ()
    attributes: list[str] | None = None
    merged_object_ids: tuple[int, ...] = ()


class _Relation(Struct, gc=False):
    predicate: str
    subject: _Object | None = None
    object: _Object | None = None
    subject_id: int | None = None
    object_id: int | None = None


class _Entry(Struct):
    image_id: int
    objects: tuple[_Object, ...] = ()
    attributes: tuple[_Object, ...] = ()
    relationships: tuple[_Relation, ...] = ()


def read(files: list[Path], options: ImportOptions) -> Draft:
    rows = Rows()
    for folder in dict.fromkeys(path.parent for path in files):
        images = {}
        image_file = folder / "image_data.json"
        for image in read_json_records(image_file, list[_Image], rows, _BOOKKEEPING_KEYS):
            id, size = image.image_id, (image.width, image.height)
            images[id] = rows.image(image_file, id, f"{id}.jpg", size)
        regions: dict[int, dict[int | None, int]] = {}
        for path in _label_files(folder):
            for entry in read_json_records(path, list[_Entry], rows, _BOOKKEEPING_KEYS):
                known = regions.setdefault(entry.image_id, {})
                _add(rows, path.name, entry, images.get(entry.image_id, NOWHERE), known)
    return rows.draft()


def _label_files(folder: Path) -> list[Path]:
    """scene_graphs.json holds what objects.json and relationships.json do, with ids that agree."""
    whole = (folder / "scene_graphs.json").exists()
    names = ["scene_graphs", "attributes"] if whole else ["objects", "attributes", "relationships"]
    paths = [folder / f"{name}.json" for name in names]
    return [path for path in paths if path.exists()] or paths


def _add(rows: Rows, file: str, entry: _Entry, image: int, known: dict[int | None, int]) -> None:
    def region(item: _Object) -> int:
        if item.object_id not in known:
            name = item.name or next(iter(item.names), "")
            if len(item.names) > 1:
                rows.count_unread(file, "names after an object's first")
            box, id = corners(item.x, item.y, item.w, item.h), item.object_id
            known[id] = rows.region(f"{file}, object {id}", image, name, box, id)
        for merged in item.merged_object_ids:
            known.setdefault(merged, known[item.object_id])
        rows.attributes(known[item.object_id], item.attributes or [])
        return known[item.object_id]

    for item in (*entry.objects, *entry.attributes):
        region(item)
    for number, link in enumerate(entry.relationships, start=1):
        subject = region(link.subject) if link.subject else known.get(link.subject_id, NOWHERE)
        target = region(link.object) if link.object else known.get(link.object_id, NOWHERE)
        where = f"{file}, image {entry.image_id}, relationship {number}"
        rows.relation(where, subject, link.predicate, target)


FORMAT = Format(
    "visual_genome",
    named(r"image_data\.json"),
    read,
    boxes_upright=False,
    missing="unknown",
    companions=r"(scene_graphs|objects|attributes|relationships)\.json",
)
