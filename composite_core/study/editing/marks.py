"""Confirmations, tags and notes, and the log as a table."""

from collections import defaultdict
from dataclasses import asdict, fields

import pandas as pd

from composite_core.evaluation.kinds import UNLABELLED
from composite_core.study.editing.log import Change, EditLog


def with_marks(rows: pd.DataFrame, log: EditLog) -> pd.DataFrame:
    """Adds `tags`, `note`, `confirmed` by the user, and `may_be_right`: no label denies it."""
    tags: dict[str, dict[str, None]] = defaultdict(dict)
    notes, checked = {}, set()
    for change in log.changes([edit.number for edit in log.active]):
        if change.field == "tag":
            tags[change.item][change.word] = None
        elif change.field == "note":
            notes[change.item] = change.value
        elif change.field == "confirmed":
            checked.add((change.item, change.word))
    pairs = zip(rows["item"].tolist(), rows["composite"].tolist(), strict=True)
    confirmed = pd.Series([pair in checked for pair in pairs], rows.index, bool)
    texts = {"tags": {item: "; ".join(own) for item, own in tags.items()}, "note": notes}
    marked = rows.assign(
        **{name: rows["item"].map(own).astype("str").fillna("") for name, own in texts.items()},
        confirmed=confirmed,
    )
    if "outcome" not in rows:
        return marked
    return marked.assign(may_be_right=rows["outcome"].isin(UNLABELLED) & ~confirmed)


def change_table(log: EditLog) -> pd.DataFrame:
    """One row for each change that holds."""
    rows = [
        {"edit": edit.number, "created": edit.created, **asdict(change)}
        | {"box": " ".join(map(str, change.box))}
        for edit in log.active
        for change in edit.changes
    ]
    return pd.DataFrame(rows, columns=["edit", "created", *(one.name for one in fields(Change))])
