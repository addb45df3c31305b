"""The records of a COCO file, with the extensions of CVAT, Fashionpedia, PACO, OVAD and LVIS."""

from typing import Any

import msgspec
from msgspec import Raw, Struct

type Id = int | float | str
type Value = str | bool | int | float | None

BOOKKEEPING_KEYS = {
    *("info", "licenses", "license", "type", "version", "area", "source_id", "uuid", "source"),
    *("coco_url", "flickr_url", "url", "original_url", "path", "isstatic", "depth", "channels"),
    *("date_captured", "date_created", "created_at", "updated_at", "annotator", "creator"),
    *("supercategory", "category", "category_name", "bbox_mode", "isbbox", "num_keypoints"),
    *("width", "height", "file_name", "dataset_id", "task_id", "z_order", "keyframe", "occluded"),
}
"""Keys that hold no labels, or that repeat another key."""


class Image(Struct):
    id: Id
    file_name: str
    width: float | None = None
    height: float | None = None
    video_id: Id | None = None
    frame_id: float | None = None
    source_group: str = ""
    neg_category_ids: Raw = Raw()
    not_exhaustive_category_ids: Raw = Raw()


class Category(Struct):
    id: Id
    name: Id


class Annotation(Struct):
    image_id: Id
    category_id: Id
    id: Id = ""
    bbox: list[float] | None = None
    segmentation: Raw = Raw()
    iscrowd: bool | float | None = None
    ignore: bool | float | None = None
    track_id: Id | None = None
    attributes: dict[str, Value | list[Value]] | list[str] | None = None
    unknown_attributes: list[str] | None = None
    attribute_ids: list[Id] | None = None
    att_vec: list[int] | None = None


class File(Struct):
    images: list[Image]
    categories: list[Category]
    annotations: list[Raw] | None = None
    attributes: Raw = Raw()
    attr_type_to_attr_idxs: dict[str, list[Id]] = {}


def get_extra_fields(record: Raw | str, schema: type[Struct]) -> dict[str, Raw]:
    """Return the non-empty fields of a JSON object that are not in `schema` or bookkeeping."""
    return {
        key: value
        for key, value in msgspec.json.decode(record, type=dict[str, Raw]).items()
        if key not in schema.__struct_fields__
        and key not in BOOKKEEPING_KEYS
        and has_content(value)
    }


def has_content(value: Raw) -> bool:
    return len(value) > 4 or bytes(value) not in (b"", b"null", b'""', b"[]", b"{}")


def decode_json(content: Raw | str, schema: Any, strict: bool = False) -> Any:
    """Decode as `schema`. Unless `strict`, the text "3" is accepted for a number."""
    return msgspec.json.decode(content, type=schema, strict=strict)


def format_value(value: Value) -> str:
    """A whole number is the same with a decimal point, which pandas may have given it."""
    return f"{value:.0f}" if isinstance(value, float) and value.is_integer() else str(value)
