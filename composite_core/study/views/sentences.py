"""Verdicts in words. They are plain text, and hold the user's labels as they are."""

import pandas as pd

from composite_core.evaluation.intervals import TOO_FEW_GROUPS
from composite_core.plots.wording import signed, span
from composite_core.selection import verdicts


def verdict_sentence(row: pd.Series) -> str:
    """For one row of a run's table of composites."""
    phrase, margin = f'"{row["phrase"]}"', row["validated"]
    examples = f"{row['examples']:,} examples"
    if pd.isna(margin):
        if pd.isna(row["predicted"]):
            return f"{phrase} has not been validated. Train it to get a verdict."
        side = "a detector of its own" if row["predicted"] > 0 else "its parts"
        return (
            f"{phrase} has not been validated. Its statistics favour {side}; train it to be sure."
        )
    ends = span(row["validated_low"], row["validated_high"])
    evidence = (
        f"In validation, joint minus independent was {signed(margin)} ({ends}, from {examples})."
    )
    if pd.isna(row["validated_low"]):
        evidence = (
            f"In validation, joint minus independent was {signed(margin)}, from {examples}. "
            + TOO_FEW_GROUPS
        )
    if row["verdict"] == verdicts.JOINT:
        return f"Train {phrase} jointly. {evidence}"
    if row["verdict"] == verdicts.INDEPENDENT:
        return f"For {phrase}, its parts are enough. {evidence}"
    if row["images"] < verdicts.MIN_IMAGES:
        return (
            f"Not enough evidence for {phrase}: it is in only {row['images']} training photos. "
            "Use the independent detectors, which you already have."
        )
    return f"Not enough evidence for {phrase}. {evidence}"
