"""An analysis in words, for the dashboard, the report and the command line."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from composite_core.composites import STRATEGIES, Composite
from composite_core.evaluation.intervals import TOO_FEW_GROUPS
from composite_core.evaluation.kinds import ERRORS, GROUPS, KINDS
from composite_core.plots.wording import signed
from composite_core.study.analysis.breakdown import Breakdown
from composite_core.study.analysis.predictions import prediction_records
from composite_core.study.analysis.view import View
from composite_core.study.settings import TASKS
from composite_core.study.store import Store

SPLIT_LABELS = {"validation": "Training photos", "test": "Test photos"}
_WORTH_NAMING = 0.005
_NEARLY_PERFECT = 0.95


def model_label(model: int | str) -> str:
    return f"Run {model}" if isinstance(model, int) else model


def subject(view: View) -> str:
    if view.composite:
        return f'"{Composite.from_key(view.composite).phrase}"'
    return f'the phrases with "{view.word}"' if view.word else "all phrases"


def setting(view: View) -> str:
    held_out = view.split == "validation" and isinstance(view.model, int)
    photos = SPLIT_LABELS[view.split] + ", each scored by detectors that never saw it" * held_out
    return f"{model_label(view.model)}. {TASKS[view.task].label}. {photos}."


def describe_coverage(store: Store, view: View) -> str:
    """Return the number of images that an imported model is judged on. For a run, return ""."""
    if isinstance(view.model, int):
        return ""
    record, images = prediction_records(store)[view.model], SPLIT_LABELS[view.split].lower()
    total = ((store.imported.images["split"] == "test") == (view.split == "test")).sum()
    if "images" not in record:
        return f"Judged on all {total:,} {images}. Import it again to judge only those it covers."
    count = record["images"].get(view.split, 0)
    return f"Judged on the {images} that it covers: {count:,} of {total:,}."


def describe_import(record: Mapping[str, Any]) -> list[str]:
    """Return the sentences that report what `import_predictions` did."""
    counts = " and ".join(
        f"{count:,} {SPLIT_LABELS[split].lower()}" for split, count in record["images"].items()
    )
    summary = f"Imported {record['rows']:,} predictions, which cover {counts}."
    if empty_count := record["images_without_predictions"]:
        summary += f" It found nothing in {empty_count:,} of them, where objects count as missed."
    return [summary, *record["changed"], *record["skipped"]]


def verdict(found: Breakdown) -> list[str]:
    """A sentence for each strategy."""
    if found.prices.empty:
        return ["These photos hold too few true instances for an AP. Try the other photos."]
    return [
        f"{STRATEGIES[name].label.capitalize()} scores AP {means['ap']:.2f}. {_costliest(means)}"
        for name, means in found.means.iterrows()
    ]


def _costliest(means: pd.Series) -> str:
    worst = means[ERRORS].idxmax()
    if means[worst] >= _WORTH_NAMING:
        return (
            f'Its costliest error is "{KINDS[worst].label.lower()}": '
            f"fixing that alone would add {means[worst]:.2f}."
        )
    if means["ap"] >= _NEARLY_PERFECT:
        return "No kind of error costs it anything to speak of."
    return "Its errors hide each other: fixing any one kind alone would add next to nothing."


def difference(scores: Mapping[str, float], first: str, second: str) -> str:
    """For one row of `Contrast.scores`."""
    change = (
        f"AP goes from {scores['first']:.3f} ({first}) to {scores['second']:.3f} ({second}), "
        f"a change of {signed(scores['difference'], 3)}"
    )
    if pd.isna(scores["low"]):
        return f"No conclusion. {change}. {TOO_FEW_GROUPS}"
    if scores["low"] <= 0 <= scores["high"]:
        reading = "No clear difference" if scores["low"] < scores["high"] else "No difference"
    else:
        reading = f"{second} is {'better' if scores['low'] > 0 else 'worse'}"
    return f"{reading}. {change} ({signed(scores['low'], 3)} to {signed(scores['high'], 3)})."


def slice_labels(slices: pd.DataFrame) -> list[str]:
    return list(slices["by"] + ": " + slices["slice"])


def caption(row: Mapping[str, Any], with_phrase: bool) -> str:
    """For a crop: what it was taken for, its place in the ranking, and what its labels say."""
    phrase = Composite.from_key(row["composite"]).phrase
    if "outcome" not in row:
        doubt = f"Really {phrase}" if row["labelled"] else f"Perhaps {phrase}"
        return f"Labelled {row['seen_as']}. {doubt}? Doubt {row['score']:.0%}"
    told = KINDS[row["outcome"]].label.lower()
    if row["outcome"] in GROUPS["Cls"] and not row["labelled"]:
        told = f"labelled {row['seen_as']}"
    if row["outcome"] == "wrong_attribute":
        told = f"not labelled {' '.join(Composite.from_key(row['composite']).attributes)}"
    place = "" if pd.isna(row["rank"]) else f"#{row['rank']:,} "
    return f"{phrase}: " * with_phrase + place + told
