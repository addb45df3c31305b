"""Finding the files and JSON keys that a reader does not read, so that each gets a notice."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw
from msgspec.inspect import CollectionType, DictType, StructType, Type, UnionType, type_info

from composite_core.datasets.draft import Notice, Rows, format_names
from composite_core.datasets.formats.files import JSON_KIND, decoded, parsing
from composite_core.datasets.formats.sheets import SUFFIXES

_LABEL_SUFFIXES = {".json", ".jsonl", ".xml", ".txt", ".mat", *SUFFIXES}
_DOCUMENTATION = re.compile(r"readme|licen[cs]e|copying|citation|changelog", re.IGNORECASE)


def describe_unread_files(directory: Path, unread_files: Iterable[Path]) -> list[Notice]:
    """Return one notice per file type for those of `unread_files` that could hold labels."""
    names_by_suffix = defaultdict(list)
    for path in unread_files:
        if path.suffix.lower() in _LABEL_SUFFIXES and not _DOCUMENTATION.match(path.name):
            names_by_suffix[path.suffix.lower()].append(path.relative_to(directory).as_posix())
    why = "Not read. If labels are missing from the study, import such a file by its own path."
    return [Notice(format_names(names, 3), why) for names in names_by_suffix.values()]


def read_json_records[T](
    path: Path, schema: type[T], rows: Rows, ignored_keys: Collection[str] = ()
) -> T:
    """Decode a JSON array or object of records, and count in `rows` the keys that `schema` lacks.

    `ignored_keys` hold no labels, and get no notice.
    """
    text = decoded(path)[0]
    key_counts: Counter[str] = Counter()
    with parsing(path, JSON_KIND):
        content = msgspec.json.decode(text, type=schema, strict=False)
        records = msgspec.json.decode(text, type=list[Raw] | dict[str, Raw])
        container_type = type_info(schema)
        # One record at a time: the whole file as dictionaries would take many times its size.
        for record in records.values() if isinstance(records, dict) else records:
            value = msgspec.json.decode(record)
            container = {"": value} if isinstance(records, dict) else [value]
            _count_unknown_keys([container], container_type, key_counts)
    for key, count in key_counts.items():
        if key not in ignored_keys:
            rows.count_unread(path.name, f'"{key}"', count)
    return content


def _count_unknown_keys(values: list[Any], schema: Type, key_counts: Counter[str]) -> None:
    """Add to `key_counts` the keys in `values`, at any depth, that are not fields of `schema`."""
    if isinstance(schema, UnionType):
        for member in schema.types:
            _count_unknown_keys(values, member, key_counts)
    elif isinstance(schema, CollectionType):
        items = chain.from_iterable(value for value in values if isinstance(value, list))
        _count_unknown_keys(list(items), schema.item_type, key_counts)
    elif isinstance(schema, DictType):
        items = chain.from_iterable(value.values() for value in values if isinstance(value, dict))
        _count_unknown_keys(list(items), schema.value_type, key_counts)
    elif isinstance(schema, StructType):
        records = [value for value in values if isinstance(value, dict)]
        present_keys = Counter(chain.from_iterable(records))
        for field in schema.fields:
            if present_keys.pop(field.name, 0):
                children = [record.get(field.name) for record in records]
                _count_unknown_keys(children, field.type, key_counts)
        key_counts.update(present_keys)
