"""COCO JSON: its files, images and boxes."""

import re
from dataclasses import dataclass
from math import nan
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, ValidationError

from composite_core.datasets.draft import NOWHERE, Box, Draft, Notice, Rows
from composite_core.datasets.formats.box_units import detect_fractions
from composite_core.datasets.formats.coco_attributes import AttributeReader, ExtraKeyReader
from composite_core.datasets.formats.coco_schema import (
    Annotation,
    Category,
    File,
    Image,
    Value,
    decode_json,
    format_value,
    get_extra_fields,
)
from composite_core.datasets.formats.files import JSON_KIND, decoded, opening, parsing
from composite_core.datasets.formats.format import (
    Format,
    corners,
    enclosing,
    format_track,
    infer_splits,
    named,
    rotated,
)
from composite_core.datasets.options import ImportOptions
from composite_core.errors import InputError

_DEGREES = re.compile(r"-?\d{1,9}(\.\d*)?")
_OTHER_TASKS = r"(captions|person_keypoints|panoptic|stuff|image_info)_.*"


class _RawImages(Struct):
    images: list[Raw]


@dataclass(frozen=True)
class _FileIndex:
    """The ids that one file's annotations refer to. `prefix` makes ids unique across files."""

    path: Path
    prefix: str
    class_names: dict[str, str]
    image_rows: dict[str, int]
    sequences: dict[str, str]


def find(files: list[Path]) -> list[Path]:
    """Beside `instances_*` files, another file is read only if it holds a split that they lack.

    The official download repeats its images in files of captions and key points.
    """
    key = re.compile(r'"(images|annotations|categories)"\s*:\s*\[')
    candidates = [path for path in named(r".*\.json")(files) if key.search(opening(path))]
    instance_files = named(r"instances_.*")(candidates)
    if not instance_files:
        return candidates
    splits = infer_splits(candidates)
    covered_splits = {"", *(splits[path] for path in instance_files)}
    other_tasks = named(_OTHER_TASKS)(candidates)
    return instance_files + [
        path
        for path in candidates
        if splits[path] not in covered_splits and path not in other_tasks
    ]


def read(files: list[Path], options: ImportOptions) -> Draft:
    rows = Rows()
    extra_keys = ExtraKeyReader(rows)
    class_names: set[str] = set()
    unlabelled_files = []
    for path, split in infer_splits(files).items():
        text = decoded(path)[0]
        with parsing(path, JSON_KIND):
            content = decode_json(text, File)
            # A test file whose labels are withheld would make all its images negatives.
            is_withheld = len(files) > 1 and split in ("val", "test") and not content.annotations
            if content.annotations is None or is_withheld:
                unlabelled_files.append(path)
                continue
            _count_extra_keys(rows, path, text)
            prefix = f"{split or path.stem}/" if len(files) > 1 else ""
            index = _add_images(rows, path, content, split, prefix)
            attribute_reader = AttributeReader(path, content, rows, extra_keys)
            _add_annotations(rows, index, content.annotations, attribute_reader)
        class_names.update(index.class_names.values())
    extra_keys.finish(class_names)
    if unlabelled_files == files:
        raise InputError(f'{files[0]} has no "annotations". Import the files that have them.')
    rows.changed += [Notice(p.name, 'Not read: it has no "annotations".') for p in unlabelled_files]
    draft = rows.draft()
    detect_fractions(draft)
    return draft


def _count_extra_keys(rows: Rows, path: Path, text: str) -> None:
    for key in get_extra_fields(text, File):
        rows.count_unread(path.name, f'"{key}"')
    for image in decode_json(text, _RawImages).images:
        for key in get_extra_fields(image, Image):
            rows.count_unread(path.name, f'"{key}" of images')


def _add_images(rows: Rows, path: Path, content: File, split: str, prefix: str) -> _FileIndex:
    image_rows, sequences = {}, {}
    for id, image in _index_by_id(path, content.images).items():
        sequences[id] = "" if image.video_id is None else f"{path}:{format_value(image.video_id)}"
        image_rows[id] = rows.image(
            path,
            prefix + id,
            image.file_name,
            (image.width, image.height),
            split,
            sequence=sequences[id],
            frame=nan if image.frame_id is None else image.frame_id,
            group=image.source_group,
        )
    if any(image.neg_category_ids or image.not_exhaustive_category_ids for image in content.images):
        why = (
            "Its labels are not exhaustive (LVIS), but an unlabelled object counts as a negative "
            "here, so scores are underestimates."
        )
        rows.changed.append(Notice(path.name, why))
    categories = _index_by_id(path, content.categories)
    class_names = {id: format_value(category.name) for id, category in categories.items()}
    return _FileIndex(path, prefix, class_names, image_rows, sequences)


def _add_annotations(
    rows: Rows, index: _FileIndex, raw_records: list[Raw], attribute_reader: AttributeReader
) -> None:
    records = _decode_annotations(rows, index.path, raw_records)
    has_only_masks = all(_is_crowd_mask(annotation) for _, annotation, _ in records)
    for id, annotation, record in records:
        where = f"{index.path.name}, annotation {id}"
        if (box := _get_box(annotation)) is None:
            rows.unusable_region(where, "It has no bbox of four numbers, and no polygon.")
            continue
        is_crowd = bool(annotation.iscrowd)
        if _is_crowd_mask(annotation) and (has_only_masks or _is_from_cvat(annotation)):
            is_crowd = False
            why = 'Masks are read as objects: CVAT writes "iscrowd": 1 for every mask.'
            rows.count_change(index.path.name, why)
        elif is_crowd:
            rows.count_change(index.path.name, 'Annotations with "iscrowd" are ignored in scoring.')
        image_id = format_value(annotation.image_id)
        track_id = _get_tool_field(annotation, "track_id", annotation.track_id)
        region = rows.region(
            where,
            index.image_rows.get(image_id, NOWHERE),
            index.class_names.get(format_value(annotation.category_id), ""),
            box,
            index.prefix + id,
            is_crowd or bool(annotation.ignore),
            format_track(index.sequences.get(image_id) or index.path, track_id),
        )
        attribute_reader.add(region, annotation, get_extra_fields(record, Annotation))


def _decode_annotations(
    rows: Rows, path: Path, records: list[Raw]
) -> list[tuple[str, Annotation, Raw]]:
    """Return the id, the annotation and the JSON of each valid record. The others are skipped."""
    annotations = []
    for number, record in enumerate(records, start=1):
        try:
            annotation = decode_json(record, Annotation)
        except ValidationError as error:
            rows.unusable_region(f"{path.name}, annotation number {number}", f"{error}.")
        else:
            id = format_value(number if annotation.id == "" else annotation.id)
            annotations.append((id, annotation, record))
    return annotations


def _index_by_id(path: Path, items: list[Image] | list[Category]) -> dict[str, Any]:
    index: dict[str, Any] = {}
    for item in items:
        if index.setdefault(id := format_value(item.id), item) != item:
            kind = "images" if isinstance(item, Image) else "categories"
            raise InputError(f'{path}: two {kind} share an id, "{id}". Give each its own.')
    return index


def _is_crowd_mask(annotation: Annotation) -> bool:
    """Return True for `iscrowd` with a run-length encoded mask, which is a JSON object."""
    return bool(annotation.iscrowd) and memoryview(annotation.segmentation)[:1] == b"{"


def _is_from_cvat(annotation: Annotation) -> bool:
    return _get_tool_field(annotation, "occluded") is not None


def _get_tool_field(annotation: Annotation, key: str, default: Value = None) -> Value:
    """Return a scalar that CVAT keeps among the attributes."""
    attributes = annotation.attributes if isinstance(annotation.attributes, dict) else {}
    value = attributes.get(key, default)
    return default if isinstance(value, list) else value


def _get_box(annotation: Annotation) -> Box | None:
    if annotation.bbox:
        if len(annotation.bbox) != 4:
            return None
        rotation = str(_get_tool_field(annotation, "rotation"))
        degrees = float(rotation) if _DEGREES.fullmatch(rotation) else 0
        # A box that was dragged up or left has a negative width or height.
        return rotated(enclosing(list(corners(*annotation.bbox))), degrees)
    try:
        parts = decode_json(annotation.segmentation or "[]", list[list[float] | float])
    except ValidationError:
        return None
    points = [value for part in parts for value in (part if isinstance(part, list) else [part])]
    return enclosing(points) if len(points) >= 4 else None


FORMAT = Format("coco", find, read, label_folder="annotations")
