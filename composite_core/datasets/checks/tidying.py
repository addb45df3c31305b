"""The user's changes to the words: merging, dropping, a minimum count, and parents."""

from collections.abc import Collection

import pandas as pd

from composite_core.datasets.checks.attributes import deduplicate_labels
from composite_core.datasets.checks.repeats import merge_repeats
from composite_core.datasets.checks.words import normal_word, word_pairs
from composite_core.datasets.draft import Draft, Notice
from composite_core.datasets.options import ImportOptions
from composite_core.datasets.tables import Dataset
from composite_core.datasets.wildcards import ANY_ATTRIBUTE
from composite_core.errors import InputError

KINDS = {"object": "regions", "attribute": "attributes", "predicate": "relations"}
"""Each kind of word is a column of that name in one table."""
MAX_ANCESTORS = 50


class WordEditor:
    """Applies `merge`, `drop` and `min_count`, one kind of word at a time.

    Words of the `existing` data set, which the draft is added to, are never too rare.
    """

    def __init__(
        self, options: ImportOptions, existing: Dataset | None, notices: list[Notice]
    ) -> None:
        self._options, self._existing, self._notices = options, existing, notices
        self._matched_texts: set[str] = set()

    def edit_objects_and_predicates(self, draft: Draft) -> None:
        dropped = {}
        for kind in ("object", "predicate"):
            rows = getattr(draft, KINDS[kind])
            dropped[kind] = self._find_dropped(kind, rows[kind])
            rows[kind] = self._merge_synonyms(kind, rows[kind])
        if self._options.merge:
            merge_repeats(draft)
        for kind, skip_rows, noun in (
            ("object", draft.skip_regions, "name"),
            ("predicate", draft.skip_relations, "predicate"),
        ):
            words = getattr(draft, KINDS[kind])[kind]
            skip_rows(words.isin(dropped[kind]), f"Its {noun} was dropped.")
            words = getattr(draft, KINDS[kind])[kind]
            rare = self._find_rare(kind, words.value_counts())
            skip_rows(words.isin(rare), f"Its {noun} {self._rarity_reason}.")

    def edit_attributes(
        self, attributes: pd.DataFrame, families: pd.DataFrame
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return both tables after the edits. Families must be resolved already."""
        names = pd.Series(attributes["attribute"].unique(), dtype="str")
        dropped = self._find_dropped("attribute", names)
        renames = pd.Series(self._merge_synonyms("attribute", names).array, names)
        if self._options.merge:
            attributes, families = (
                rows.assign(attribute=rows["attribute"].map(renames).astype("str"))
                for rows in (attributes, families)
            )
            attributes = deduplicate_labels(attributes)
        counts = (attributes["label"] == "yes").groupby(attributes["attribute"]).sum()
        rare = self._find_rare("attribute", counts.drop([ANY_ATTRIBUTE, *dropped], errors="ignore"))
        for words, reason in ((dropped, "was dropped"), (rare, self._rarity_reason)):
            self._notices += [
                Notice(f'attribute "{word}"', f"Left out: it {reason}.") for word in words
            ]
        attributes, families = (
            rows[~rows["attribute"].isin([*dropped, *rare])] for rows in (attributes, families)
        )
        return attributes, families.drop_duplicates("attribute").reset_index(drop=True)

    def report_unmatched(self, texts: Collection[str]) -> None:
        """Add a notice for each of `texts` that named no word of any kind."""
        self._notices += [
            Notice(f'"{text}"', "Not merged or dropped: no label has this word.")
            for text in texts
            if text not in self._matched_texts
        ]

    @property
    def _rarity_reason(self) -> str:
        return f"has fewer than {self._options.min_count} examples"

    def _match_word(self, text: str, kind: str, words: pd.Series) -> str | None:
        """A bare word is that word of every kind, and object:glass is of one."""
        prefix, _, rest = text.partition(":")
        stated_kind, word = (prefix, rest) if prefix in KINDS and rest else (kind, text)
        if stated_kind != kind or not (words == (word := normal_word(word))).any():
            return None
        self._matched_texts.add(text)
        return word

    def _find_dropped(self, kind: str, words: pd.Series) -> list[str]:
        matches = (self._match_word(text, kind, words) for text in self._options.drop)
        return [word for word in matches if word]

    def _merge_synonyms(self, kind: str, words: pd.Series) -> pd.Series:
        """In order, so that a word can be merged into one that is merged later."""
        for text, target_text in self._options.merge:
            if not (target := normal_word(target_text)):
                raise InputError(f'Say which word "{text}" is merged into.')
            if synonym := self._match_word(text, kind, words):
                words = words.replace(synonym, target)
                self._notices.append(Notice(f'{kind} "{synonym}"', f'Merged into "{target}".'))
        return words

    def _find_rare(self, kind: str, counts: pd.Series) -> list[str]:
        if self._options.min_count == 1:
            return []
        rare = counts.index[counts < self._options.min_count]
        if self._existing:
            rare = rare.difference(getattr(self._existing, KINDS[kind])[kind].unique())
        return list(rare)


def read_ancestors(options: ImportOptions) -> pd.DataFrame | None:
    """Return `word` and `parent`, for every ancestor of a word in `options.parents`."""
    if not options.parents:
        return None
    parent_of, pairs = word_pairs(options.parents, "word", "parent"), []
    for word in parent_of:
        line = [word]
        while (parent := parent_of.get(line[-1])) is not None:
            if parent in line or len(line) > MAX_ANCESTORS:
                raise InputError(
                    f'{options.parents}: the parents of "{word}" go round in a circle, or are '
                    f"over {MAX_ANCESTORS} deep. Remove one of their rows."
                )
            line.append(parent)
        pairs += [(word, parent) for parent in line[1:]]
    return pd.DataFrame(pairs, columns=["word", "parent"], dtype="str")


def add_implied_attributes(attributes: pd.DataFrame, ancestors: pd.DataFrame) -> pd.DataFrame:
    """Give each region the ancestors of its attributes, with the same label."""
    implied = attributes.merge(ancestors, left_on="attribute", right_on="word")
    implied = implied.assign(attribute=implied["parent"])[attributes.columns]
    return deduplicate_labels(pd.concat([attributes, implied]))
