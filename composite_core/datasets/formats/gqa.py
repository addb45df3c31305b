"""GQA's scene graphs (Hudson and Manning, 2019)."""

from pathlib import Path

from msgspec import Struct

from composite_core.datasets.draft import NOWHERE, Draft, Rows
from composite_core.datasets.formats.format import Format, corners, named, split_in_name
from composite_core.datasets.formats.unread import read_json_records
from composite_core.datasets.options import ImportOptions


class _Relation(Struct, gc=False):
    name: str
    object: int | str


class _Object(Struct, gc=False):
    name: str
    x: float
    y: float
    w: float
    h: float
    attributes: list[str] | None = None
    relations: list[_Relation] | None = None


class _Graph(Struct):
    objects: dict[str, _Object]
    width: float | None = None
    height: float | None = None


def read(files: list[Path], options: ImportOptions) -> Draft:
    rows = Rows()
    for path in files:
        for key, graph in read_json_records(path, dict[str, _Graph], rows).items():
            size = graph.width, graph.height
            image = rows.image(path, key, f"{key}.jpg", size, split_in_name(path.stem))
            places = {id: f"{path.name}, object {id}" for id in graph.objects}
            regions = {
                id: rows.region(places[id], image, o.name, corners(o.x, o.y, o.w, o.h), id)
                for id, o in graph.objects.items()
            }
            for id, item in graph.objects.items():
                rows.attributes(regions[id], item.attributes or [])
                for relation in item.relations or []:
                    target = regions.get(str(relation.object), NOWHERE)
                    rows.relation(places[id], regions[id], relation.name, target)
    return rows.draft()


FORMAT = Format(
    "gqa",
    named(r".*sceneGraphs\.json"),
    read,
    boxes_upright=False,
    label_folder="scenegraphs",
    missing="unknown",
)
