"""One spelling for each word."""

import re
import unicodedata
from pathlib import Path

import pandas as pd

from composite_core.datasets.draft import Draft, Notice
from composite_core.datasets.formats.sheets import read_sheet
from composite_core.errors import InputError

MAX_WORD_LENGTH = 500
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\ufeff]")


def normal_word(text: str) -> str:
    return " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).lower().split())


def word_pairs(path: Path, key: str, value: str) -> dict[str, str]:
    """Two columns of a table, as a mapping."""
    sheet = read_sheet(Path(path), {key: (key,), value: (value,)})
    pairs: dict[str, str] = {}
    for where, first, second in zip(sheet.where, sheet[key], sheet[value], strict=True):
        first, second = normal_word(first), normal_word(second)
        if not first or not second:
            raise InputError(f"{where}: fill in both the {key} and the {value}.")
        if pairs.setdefault(first, second) != second:
            raise InputError(f'{where}: "{first}" already has the {value} "{pairs[first]}".')
    return pairs


def normalize_words(draft: Draft, known: dict[str, str], source: Path | None) -> None:
    """`known` maps each alias to its word. `source` is the file to name in an error about it."""
    for alias, word in known.items():
        if known.get(word, word) != word:
            raise InputError(
                f'{source}: "{alias}" is an alias of "{word}", which is an alias too. '
                "Give each alias its final word."
            )
    draft.choices["family"] = _respelled(draft, draft.choices["family"], {})
    for rows, column in (
        (draft.regions, "object"),
        (draft.attributes, "attribute"),
        (draft.choices, "value"),
        (draft.relations, "predicate"),
    ):
        rows[column] = _respelled(draft, rows[column], known)
    draft.attributes = draft.attributes[draft.attributes["attribute"] != ""]
    draft.skip_regions(draft.regions["object"] == "", "The object has no name.")
    draft.skip_relations(draft.relations["predicate"] == "", "The relation has no predicate.")


def _respelled(draft: Draft, words: pd.Series, aliases: dict[str, str]) -> pd.Series:
    codes, spellings = pd.factorize(words)
    normal = pd.Index([aliases.get(w, w) for w in map(normal_word, spellings)], dtype="str")
    for spelling, word, shared in zip(spellings, normal, normal.duplicated(False), strict=True):
        if len(word) > MAX_WORD_LENGTH:
            raise InputError(
                f'The {words.name} "{word[:40]}..." is over {MAX_WORD_LENGTH} characters long. '
                "Is a quote left open, or a description read as a label?"
            )
        if word and spelling != word and (shared or normal_word(spelling) != word):
            draft.changed.append(Notice(f'{words.name} "{spelling}"', f'Read as "{word}".'))
    return pd.Series(normal.take(codes), words.index)
