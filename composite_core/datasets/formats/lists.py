"""A list of names in one cell of a table."""

import json
import re

_SEPARATOR = re.compile(r"[;|\n]|,(?!\d)|(?<!\d),")
_QUOTED = re.compile(r""" "(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+" | '[^']*+' """, re.VERBOSE)
_QUOTED_LIST = re.compile(rf"\[\s*(?:(?:{_QUOTED.pattern})[\s,]*+)*+\]", re.VERBOSE)


def list_items(cell: str) -> list[str]:
    """Names are set off by ; | or a comma outside a number. In ["a, b", "c"], each is whole."""
    if _QUOTED_LIST.fullmatch(cell):
        quoted = _QUOTED.findall(cell)
        items = [json.loads(one, strict=False) if one[0] == '"' else one[1:-1] for one in quoted]
    else:
        items = _SEPARATOR.split(cell[1:-1] if cell[:1] + cell[-1:] == "[]" else cell)
    return [item.strip() for item in items]


def list_cell(names: list[str]) -> str:
    """The plainest text that `list_items` reads as these names."""
    plain = ";".join(names)
    return plain if list_items(plain) == (names or [""]) else json.dumps(names, ensure_ascii=False)
