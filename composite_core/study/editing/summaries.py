"""The effects of an edit in words."""

from collections import Counter
from collections.abc import Iterable

VERBS = {
    "rename": ("rename", "renamed"),
    "remove": ("remove", "removed"),
    "include": ("include", "included"),
    "exclude": ("exclude", "excluded"),
    "add": ("add", "added"),
    "unset": ("make unknown", "made unknown"),
    "deny": ("rule out", "ruled out"),
    "ignore": ("ignore", "ignored"),
    "unignore": ("stop ignoring", "stopped ignoring"),
}
"""The infinitive and the past tense. Effects that overwrite a label are listed first."""
MAX_LISTED_VALUES = 5
"""For the other values of a family, which can number thousands."""


def describe_effects(effects: Iterable[tuple[str, str]], *, is_done: bool) -> list[str]:
    """Return one clause per verb, such as 'removed "blue" (2), "green" (1)'."""
    counts = Counter(effects).most_common()
    clauses = []
    for verb, (infinitive, past_tense) in VERBS.items():
        labels = [f"{label} ({count:,})" for (key, label), count in counts if key == verb]
        if verb in ("unset", "deny") and len(labels) > MAX_LISTED_VALUES:
            labels[MAX_LISTED_VALUES:] = [f"{len(labels) - MAX_LISTED_VALUES:,} more"]
        if labels:
            clauses.append(f"{past_tense if is_done else infinitive} {', '.join(labels)}")
    return clauses


def format_crop_count(count: int) -> str:
    return "1 crop" if count == 1 else f"{count:,} crops"
