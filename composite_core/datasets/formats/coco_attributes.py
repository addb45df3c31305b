"""The attributes of COCO annotations, in each of the layouts that tools and data sets use."""

from collections import Counter, defaultdict
from pathlib import Path

from msgspec import Raw, ValidationError

from composite_core.datasets.draft import Notice, Rows
from composite_core.datasets.formats.coco_schema import (
    Annotation,
    Category,
    File,
    Value,
    decode_json,
    format_value,
)
from composite_core.datasets.formats.format import BOOKKEEPING, SPLIT_WORDS, is_categorical


class ExtraKeyReader:
    """Collects the keys beside `bbox`, where FiftyOne writes attributes, across all files."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._entries: dict[str, list[tuple[str, int, list[str]]]] = defaultdict(list)

    def add(self, file_name: str, region: int, key: str, raw_value: Raw) -> None:
        try:
            value = decode_json(raw_value, str | bool | list[str], strict=True)
        except ValidationError:
            self._rows.count_unread(file_name, f'"{key}" of annotations')
        else:
            values = value if isinstance(value, list) else [str(value)]
            self._entries[key].append((file_name, region, values))

    def finish(self, class_names: set[str]) -> None:
        """Read as a family each key whose values are a few repeated words, and report the rest."""
        for key, entries in self._entries.items():
            words = {value for _, _, values in entries for value in values}
            # Tools also write the class name, the split or a display colour there.
            is_metadata = all(w in class_names or w in SPLIT_WORDS or w[:1] == "#" for w in words)
            if is_metadata or not is_categorical(len(words), len(entries)):
                for file_name, _, _ in entries:
                    self._rows.count_unread(file_name, f'"{key}" of annotations')
                continue
            self._rows.changed.append(Notice(f'key "{key}"', "Read as a family of attributes."))
            for _, region, values in entries:
                for value in values:
                    self._rows.choice(region, key, value)


class AttributeReader:
    """Adds the attributes of one file's annotations to `rows`."""

    def __init__(self, path: Path, content: File, rows: Rows, extra_keys: ExtraKeyReader) -> None:
        self._file_name = path.name
        self._rows = rows
        self._names = _read_attribute_names(content.attributes)
        self._families = {
            format_value(id): family
            for family, ids in content.attr_type_to_attr_idxs.items()
            for id in ids
        }
        self._unknown_keys = {f"unknown_{family}" for family in self._families.values()}
        self._extra_keys = extra_keys

    def add(self, region: int, annotation: Annotation, extra_fields: dict[str, Raw]) -> None:
        if isinstance(annotation.attributes, list):
            self._rows.attributes(region, annotation.attributes)
        else:
            for family, values in (annotation.attributes or {}).items():
                self._add_choices(region, family, values)
        self._rows.attributes(region, annotation.unknown_attributes or [], "unknown")
        self._add_ids(region, annotation, extra_fields)
        self._add_vector(region, annotation.att_vec or [])
        for key, raw_value in extra_fields.items():
            if key not in self._unknown_keys:
                self._extra_keys.add(self._file_name, region, key, raw_value)

    def _add_choices(self, region: int, family: str, values: Value | list[Value]) -> None:
        for value in values if isinstance(values, list) else [values]:
            if family not in BOOKKEEPING and value is not None:
                self._rows.choice(region, family, format_value(value))

    def _add_ids(self, region: int, annotation: Annotation, extra_fields: dict[str, Raw]) -> None:
        """Fashionpedia lists ids. PACO adds families, and an `unknown_FAMILY` flag for each."""
        for id in map(format_value, annotation.attribute_ids or []):
            if id not in self._names:
                self._rows.count_unread(self._file_name, 'undefined ids in "attribute_ids"')
            elif id not in self._families:
                self._rows.attributes(region, [self._names[id]])
            elif bytes(extra_fields.get(f"unknown_{self._families[id]}", b"0")) in (b"0", b"false"):
                self._rows.choice(region, self._families[id], self._names[id])

    def _add_vector(self, region: int, flags: list[int]) -> None:
        """In OVAD's `att_vec`, the index is the attribute id: 1 is yes, 0 no and -1 unknown."""
        for id, flag in enumerate(flags):
            if flag and str(id) in self._names:
                self._rows.attributes(
                    region, [self._names[str(id)]], "yes" if flag > 0 else "unknown"
                )
            elif flag:
                self._rows.count_unread(self._file_name, 'undefined entries in "att_vec"')


def _read_attribute_names(table: Raw) -> dict[str, str]:
    """Map each id to its name. OVAD's "color:red" is "red", or "red (color)" if that is shared."""
    try:
        entries = decode_json(table or "[]", list[Category])
    except ValidationError:
        return {}
    parts = {format_value(entry.id): format_value(entry.name).rpartition(":") for entry in entries}
    use_counts = Counter(value for _, _, value in parts.values())
    return {
        id: f"{value} ({family})" if family and use_counts[value] > 1 else value
        for id, (family, _, value) in parts.items()
    }
