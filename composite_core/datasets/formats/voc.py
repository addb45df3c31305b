"""Pascal VOC XML, a file per photo. Pose and actions are attributes; parts are not objects."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element

from composite_core.datasets.draft import Box, Draft, Notice, Rows
from composite_core.datasets.formats.files import number, read_lines, read_xml, xml_with_root
from composite_core.datasets.formats.format import (
    BOOKKEEPING,
    SPLIT_WORDS,
    YES_WORDS,
    Format,
    format_track,
    infer_directory_splits,
    rotated,
)
from composite_core.datasets.images import PHOTO_SUFFIXES
from composite_core.datasets.options import ImportOptions
from composite_core.errors import InputError

_ROOT_TAGS = {"folder", "filename", "path", "source", "owner", "size", "segmented", "object"}
_OBJECT_TAGS = {
    *("name", "bndbox", "pose", "actions", "attributes", "difficult"),
    *("truncated", "occluded", "point", "polygon"),
}
"""Elements that are read, or that hold no label."""


def find(files: list[Path]) -> list[Path]:
    """Every XML file in a folder that has one of ours, so that a damaged one is reported."""
    folders = {path.parent for path in xml_with_root("annotation")(files)}
    return [path for path in files if path.parent in folders and path.suffix.lower() == ".xml"]


def read(files: list[Path], options: ImportOptions) -> Draft:
    rows = Rows()
    directory_splits = infer_directory_splits({path.parent for path in files})
    splits = {directory: _read_image_sets(directory) for directory in directory_splits}
    for path in files:
        try:
            root = read_xml(path)
        except InputError as error:
            rows.skipped.append(Notice(path.name, str(error), images=1))
            continue
        # The <filename> goes stale when a photo and its XML are renamed together.
        stated = Path((root.findtext("filename") or "").strip().replace("\\", "/"))
        file = stated.name if stated.stem == path.stem else path.stem
        split = splits[path.parent].get(path.stem) or directory_splits[path.parent]
        size = root.findtext("size/width"), root.findtext("size/height")
        image = rows.image(path, path.stem, file, size, split, or_file=stated.name)
        _count_unread_elements(rows, root, _ROOT_TAGS)
        for index, item in enumerate(root.findall("object"), start=1):
            _count_unread_elements(rows, item, _OBJECT_TAGS)
            _add_object(rows, path, index, image, item)
    return rows.draft()


def _read_image_sets(annotation_directory: Path) -> dict[str, str]:
    """Map each photo's stem to its split. Lists per class (VoTT) count if there are no others."""
    lists = sorted((annotation_directory.parent / "ImageSets" / "Main").glob("*.txt"))
    main_lists = [path for path in lists if path.stem.lower() in SPLIT_WORDS]
    list_names = {path: path.stem.lower().rpartition("_")[2] for path in main_lists or lists}
    splits: dict[str, str] = {}
    # A photo in several lists gets the split that is last here.
    for split in ("test", "trainval", "val", "train"):
        for path, name in list_names.items():
            if split == (name if name == "trainval" else SPLIT_WORDS.get(name)):
                for _, line in read_lines(path):
                    entry = line if main_lists else re.sub(r"\s-?[01]$", "", line).rstrip()
                    stem, dot, suffix = entry.rpartition(".")
                    splits[entry] = split
                    if dot + suffix.lower() in PHOTO_SUFFIXES:
                        splits[stem] = split
    return splits


def _count_unread_elements(rows: Rows, parent: Element, known_tags: set[str]) -> None:
    for child in parent:
        if child.tag not in known_tags:
            rows.count_unread("VOC files", f"<{child.tag}> in <{parent.tag}>")


def _add_object(rows: Rows, path: Path, index: int, image: int, item: Element) -> None:
    where = f"{path.name}, object {index}"
    values = {"pose": item.findtext("pose") or ""}
    values |= {action.tag: action.text or "" for action in item.findall("actions/*")}
    for attribute in item.findall("attributes/attribute"):
        values[attribute.findtext("name") or ""] = attribute.findtext("value") or ""
    try:
        box = rotated(_box(item), number(values.get("rotation") or "0"))
    except ValueError:
        rows.unusable_region(where, "It has no <bndbox> of four numbers.")
        return
    difficult = (item.findtext("difficult") or "").strip().lower() in YES_WORDS
    name, track = item.findtext("name") or "", format_track(path.parent, values.get("track_id"))
    region = rows.region(where, image, name, box, ignore=difficult, track=track)
    for family, value in values.items():
        if family not in BOOKKEEPING:
            rows.choice(region, family, value)


def _box(item: Element) -> Box:
    """Pixels count from 1, though some tools write 0 at the edge."""
    keys = "xmin", "ymin", "xmax", "ymax"
    x1, y1, x2, y2 = (number(item.findtext(f"bndbox/{key}")) for key in keys)
    return x1 - (x1 >= 1), y1 - (y1 >= 1), x2, y2


FORMAT = Format(
    "voc", find, read, label_folder="annotations", companions=r"ImageSets/.*|labelmap\.txt"
)
