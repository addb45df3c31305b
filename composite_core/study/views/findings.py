"""What a run found, as the sentences and tables that a reader starts from."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from composite_core.composites import STRATEGIES, Composite
from composite_core.evaluation.intervals import TOO_FEW_GROUPS
from composite_core.plots.wording import score_label, signed, span
from composite_core.selection import verdicts
from composite_core.study.runs import Results, Run

Summary = Mapping[str, Any]
ORDERS = {
    "Largest margin first": ("validated", False),
    "Smallest margin first": ("validated", True),
    "Most examples first": ("examples", False),
    "Fewest examples first": ("examples", True),
    "A to Z": ("phrase", True),
}


def headline(summary: Summary) -> str:
    total, named = summary["composites"], summary["verdicts"]
    if not summary["validated"]:
        return f"None of the {total:,} phrases has been validated yet. Train some to get verdicts."
    joint, parts = named[verdicts.JOINT], named[verdicts.INDEPENDENT]
    opening = (
        f"Train a joint detector for {joint:,} of the {total:,} phrases."
        if joint
        else f"None of the {total:,} phrases clearly does better with a joint detector alone."
    )
    waiting = total - summary["validated"]
    rest = {
        "Independent detectors are enough for {:,}.": parts,
        "The evidence is too thin for {:,}.": named[verdicts.UNDECIDED] - waiting,
        "Not validated yet: {:,}.": waiting,
    }
    return " ".join([opening, *(text.format(count) for text, count in rest.items() if count)])


def policy_sentence(summary: Summary, policy: str, subject: str) -> str | None:
    """How a policy did on the test photos, against the better of always joint or independent."""
    evidence = summary.get("evidence")
    if not evidence or policy not in evidence["differences"]:
        return None
    found, baseline = evidence["differences"][policy], f"always-{evidence['best_uniform']}"
    values = found["difference"], found["low"], found["high"]
    if not any(values):
        return f"{subject} scores the same as {baseline} on the test photos."
    difference = f"{signed(found['difference'], 3)} {score_label(summary['score'])}"
    if reason := found.get("no_interval_reason"):
        return (
            f"{subject} differs from {baseline} by {difference} on the test photos, which may be "
            f"chance. {reason}"
        )
    numbers = f"{difference} ({span(found['low'], found['high'], 3)})"
    if max(map(abs, values)) < verdicts.TIE:
        return f"{subject} gains next to nothing over {baseline} on the test photos: {numbers}."
    verb = "shows no clear gain over"
    if found["low"] > 0 or found["high"] < 0:
        verb = "beats" if found["low"] > 0 else "loses to"
    return f"{subject} {verb} {baseline} on the test photos: {numbers}."


def describe_policies(summary: Summary, subjects: Mapping[str, str]) -> str:
    """Return `policy_sentence` for each policy of `subjects`, with a shared reason given once."""
    sentences = list(filter(None, (policy_sentence(summary, *pair) for pair in subjects.items())))
    leading = [sentence.removesuffix(f" {TOO_FEW_GROUPS}") for sentence in sentences[:-1]]
    return " ".join(leading + sentences[-1:])


def outcome_sentence(results: Results) -> str | None:
    """The recommendation's test result, which is not that of the verdicts alone."""
    chosen = results.composites["recommended"]
    mixed = (~chosen.isin(["independent", "joint"])).sum()
    share = "every phrase" if mixed == len(chosen) else f"{mixed:,} phrases"
    aside = f", which mixes both kinds for {share}," if mixed else ""
    if (chosen == "independent").all():
        aside = " is independent for every phrase, and so"
    return policy_sentence(results.summary, "recommended", f"The recommendation{aside}")


def recommendation_sentence(table: pd.DataFrame) -> str:
    counts = table["recommended"].value_counts()
    shares = ", ".join(f"{STRATEGIES[name].label} for {count:,}" for name, count in counts.items())
    return f"The recommendation is {shares}."


def pooling_note(row: pd.Series) -> str | None:
    """For a verdict that its own interval does not bear out, or the reverse."""
    if pd.isna(row["validated_low"]):
        return None
    crosses = row["validated_low"] <= 0 <= row["validated_high"]
    if row["verdict"] != verdicts.UNDECIDED and crosses:
        return (
            "Its own interval includes zero. The verdict also draws on the study's other phrases, "
            "and is tuned so that about four in five hold."
        )
    if row["verdict"] == verdicts.UNDECIDED and not crosses:
        return (
            "Its own interval excludes zero, but among many phrases some do so by chance, "
            "above all those with few examples."
        )
    return None


def describe_peers(summary: Summary) -> str | None:
    """Return a sentence for a run whose verdicts pool over another run's margins too."""
    if not (number := summary.get("peer_run")):
        return None
    return (
        f"Verdicts pool evidence across phrases. Run {number} supplies what this run did not train."
    )


def by_promise(table: pd.DataFrame) -> pd.DataFrame:
    """Named joint winners first; then by the pooled margin, the predicted one, and the count."""
    keys = table.assign(named=table["verdict"] == verdicts.JOINT)
    order = keys.sort_values(["named", "pooled", "predicted", "examples"], ascending=False)
    return table.loc[order.index]


def in_order(table: pd.DataFrame, order: str | None) -> pd.DataFrame:
    """By one of `ORDERS`, or as it is. Phrases without a margin come last."""
    if order is None:
        return table
    column, ascending = ORDERS[order]
    return table.sort_values(column, ascending=ascending, kind="stable")


def matching(table: pd.DataFrame, search: str, verdict: str | None = None) -> pd.DataFrame:
    """The composites whose phrase holds every word of the search, and that have this verdict."""
    for word in search.split():
        table = table[table["phrase"].str.contains(word, case=False, regex=False)]
    return table[table["verdict"] == verdict] if verdict else table


def word_grid(table: pd.DataFrame, most: tuple[int, int] | None = None) -> pd.DataFrame:
    """The composites with a `row` and a `column`: all, or those of the `most` common of each."""
    rest = (
        table["attribute"] if "attribute" in table else table["predicate"] + " " + table["target"]
    )
    cells = table.assign(row=rest, column=table["object"])
    for side, count in zip(("row", "column"), most or (), strict=False):
        common = cells.groupby(side)["examples"].sum().nlargest(count).index
        cells = cells[cells[side].isin(common)]
    return cells


def placed_statistics(results: Results, composite: Composite) -> pd.DataFrame:
    """A row per statistic: part, words, name, value, its `rank` among all composites from 0 to 1,
    and its `share` of the predicted joint margin.
    """
    everyone = results.statistics
    own = everyone.loc[composite.key]
    table = pd.DataFrame([name.split(".") for name in own.index], own.index, ["part", "name"])
    return table.assign(
        words=table["part"].map({name: part.phrase for name, part in composite.parts.items()}),
        value=own,
        rank=((everyone < own).mean() + (everyone <= own).mean()) / 2,
        share=results.terms.loc[composite.key],
    )


def policy_table(summary: Summary) -> pd.DataFrame:
    """Each policy's test scores, and its difference from the best uniform one, the best first."""
    records = pd.DataFrame(summary["evidence"]["differences"]).T
    differences = records[["difference", "low", "high"]].astype(float)
    return differences.join(pd.DataFrame(summary["scores"])).sort_values(
        "difference", ascending=False
    )


def seconds_per_composite(run: Run) -> tuple[float, float] | None:
    """To predict and to validate, over all tasks. None if this run validated nothing."""
    record = run.record
    measured = sum(map(len, record["measured"].values()))
    if not measured:
        return None
    seconds, described = record["seconds"], sum(t["composites"] for t in record["tasks"].values())
    predicting = seconds["statistics"] + seconds["selection"]
    return predicting / described, (seconds["training"] + seconds["scoring"]) / measured
