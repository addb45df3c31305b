"""Visual Relationship Detection (Lu et al., 2016). The same class and box is one object."""

from pathlib import Path

from msgspec import Struct

from composite_core.datasets.draft import Box, Draft, Rows
from composite_core.datasets.formats.files import read_json
from composite_core.datasets.formats.format import Format, named, split_in_name
from composite_core.datasets.formats.unread import read_json_records
from composite_core.datasets.options import ImportOptions


class _Object(Struct, frozen=True):
    category: int
    bbox: Box


class _Relation(Struct):
    subject: _Object
    predicate: int
    object: _Object


def find(files: list[Path]) -> list[Path]:
    candidates = named(r"annotations_(train|test)\.json")(files)
    return [path for path in candidates if path.with_name("predicates.json").exists()]


def read(files: list[Path], options: ImportOptions) -> Draft:
    rows = Rows()
    for path in files:
        classes = dict(enumerate(read_json(path.with_name("objects.json"), list[str])))
        predicates = dict(enumerate(read_json(path.with_name("predicates.json"), list[str])))
        graphs = read_json_records(path, dict[str, list[_Relation]], rows)
        for file, relations in graphs.items():
            image = rows.image(path, file, file, split=split_in_name(path.stem))
            regions: dict[_Object, int] = {}
            for number, relation in enumerate(relations, start=1):
                where = f"{path.name}, {file}, relation {number}"
                for end in (relation.subject, relation.object):
                    if end not in regions:
                        ymin, ymax, xmin, xmax = end.bbox
                        name = classes.get(end.category, "")
                        regions[end] = rows.region(where, image, name, (xmin, ymin, xmax, ymax))
                predicate = predicates.get(relation.predicate, "")
                rows.relation(where, regions[relation.subject], predicate, regions[relation.object])
    return rows.draft()


FORMAT = Format(
    "vrd",
    find,
    read,
    boxes_upright=False,
    label_folder="json_dataset",
    companions=r"(objects|predicates)\.json",
)
