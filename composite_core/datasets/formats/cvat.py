"""CVAT's XML, for images and for video. Every shape becomes the box around it."""

import re
from collections.abc import Iterator
from math import nan
from pathlib import Path
from xml.etree.ElementTree import Element

from composite_core.datasets.draft import WHOLE_IMAGE, Box, Draft, Rows
from composite_core.datasets.formats.files import number, read_xml, xml_with_root
from composite_core.datasets.formats.format import (
    BOOKKEEPING,
    Format,
    corners,
    enclosing,
    format_track,
    infer_splits,
    rotated,
    split_in_name,
)
from composite_core.datasets.options import ImportOptions

_CUBOID_KEYS = [
    f"{axis}{corner}{face}" for face in "12" for corner in ("tl", "bl", "tr", "br") for axis in "xy"
]


def read(files: list[Path], options: ImportOptions) -> Draft:
    rows = Rows()
    for path, split in infer_splits(files).items():
        _FileReader(rows, path, split).read()
    return rows.draft()


class _FileReader:
    """Adds one file to `rows`. A project's file holds several tasks, each with its own metadata."""

    def __init__(self, rows: Rows, path: Path, default_split: str) -> None:
        self._rows = rows
        self._path = path
        self._default_split = default_split
        self._root = read_xml(path)
        self._tasks = {task.findtext("id"): task for task in self._root.findall("meta//task")}
        self._metadata = next(iter(self._root.findall("meta")), Element("meta"))
        self._task_fields: dict[tuple[str, str], str] = {}
        self._frame_rows: dict[tuple[str, str], int] = {}

    def read(self) -> None:
        for element in self._root:
            if element.tag == "image":
                self._add_image(element)
            elif element.tag == "track":
                self._add_track(element)
            elif element.tag not in ("version", "meta"):
                self._rows.count_unread(self._path.name, f"<{element.tag}>")

    def _add_image(self, element: Element) -> None:
        file, size = element.get("name", ""), (element.get("width"), element.get("height"))
        is_video = self._get_task_field(element, "mode") == "interpolation"
        image = self._rows.image(
            self._path,
            file,
            file,
            size,
            self._get_split(element),
            sequence=self._get_sequence(element) if is_video else "",
            frame=_parse_frame(element.get("id", "")) if is_video else nan,
        )
        for index, shape in enumerate(element, start=1):
            track_id = shape.findtext("attribute[@name='track_id']")
            track = format_track(self._get_sequence(element), track_id)
            self._add_shape(f"{file}, shape {index}", image, shape.get("label", ""), shape, track)

    def _add_track(self, element: Element) -> None:
        sequence, split = self._get_sequence(element), self._get_split(element)
        width = self._get_task_field(element, "original_size/width")
        height = self._get_task_field(element, "original_size/height")
        track = format_track(sequence, element.get("id"))
        for shape in element:
            if shape.get("outside") == "1":
                continue
            file = f"frame_{shape.get('frame', ''):0>6}"
            if (sequence, file) not in self._frame_rows:
                frame = _parse_frame(shape.get("frame", ""))
                self._frame_rows[sequence, file] = self._rows.image(
                    self._path, file, file, (width, height), split, sequence=sequence, frame=frame
                )
            image, where = self._frame_rows[sequence, file], f"track {element.get('id')}, {file}"
            self._add_shape(where, image, element.get("label", ""), shape, track)

    def _add_shape(self, where: str, image: int, label: str, shape: Element, track: str) -> None:
        where = f"{self._path.name}, {where}"
        try:
            box = rotated(_get_box(shape), number(shape.get("rotation", "0")))
        except ValueError:
            self._rows.unusable_region(where, f"The {shape.tag} has no usable coordinates.")
            return
        if shape.tag == "tag":
            self._rows.count_change(self._path.name, "A tag is read as a box of the whole photo.")
        if shape.get("group_id", "0") != "0":
            self._rows.count_change(self._path.name, "Grouped shapes are read as separate objects.")
        region = self._rows.region(where, image, label, box, track=track)
        for child in shape:
            if child.tag != "attribute":
                self._rows.count_unread(
                    self._path.name, f"labels of <{child.tag}> in <{shape.tag}>"
                )
            elif (family := child.get("name", "")) not in BOOKKEEPING:
                self._rows.choice(region, family, child.text or "")

    def _get_sequence(self, element: Element) -> str:
        return f"{self._path}:{element.get('task_id', '')}"

    def _get_task_field(self, element: Element, field: str) -> str:
        """Return a field of the metadata of the task that an <image> or a <track> belongs to."""
        task_id = element.get("task_id", "")
        if (task_id, field) not in self._task_fields:
            task = self._tasks.get(task_id, self._metadata)
            self._task_fields[task_id, field] = task.findtext(f".//{field}") or ""
        return self._task_fields[task_id, field]

    def _get_split(self, element: Element) -> str:
        subset = element.get("subset") or self._get_task_field(element, "subset")
        split = split_in_name(subset)
        if not split and subset.lower() not in ("", "default"):
            self._rows.count_unread(self._path.name, f'the subset "{subset}"')
        return split or self._default_split


def _parse_frame(text: str) -> float:
    return float(text) if text.isdecimal() and len(text) < 16 else nan


def _get_box(shape: Element) -> Box:
    """Raise ValueError if the coordinates are missing or are not numbers."""

    def numbers(*keys: str) -> Iterator[float]:
        return (number(shape.get(key)) for key in keys)

    if shape.tag == "tag":
        return WHOLE_IMAGE
    if shape.tag == "box":
        return enclosing(list(numbers("xtl", "ytl", "xbr", "ybr")))
    if shape.tag == "cuboid":
        return enclosing(list(numbers(*_CUBOID_KEYS)))
    if shape.tag == "mask":
        return corners(*numbers("left", "top", "width", "height"))
    if shape.tag == "ellipse":
        x, y, rx, ry = numbers("cx", "cy", "rx", "ry")
        return x - rx, y - ry, x + rx, y + ry
    parts = [shape]
    if shape.tag == "skeleton":
        parts = [part for part in shape.findall("points") if part.get("outside") != "1"]
    points = ";".join(part.get("points", "") for part in parts)
    return enclosing([number(text) for text in re.split("[,;]", points)])


FORMAT = Format("cvat", xml_with_root("annotations"), read)
