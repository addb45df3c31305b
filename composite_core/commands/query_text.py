"""A query's answer, and the experiments on queries, as text."""

from collections.abc import Iterator
from pathlib import Path

from composite_core.commands.terminal import Record, table
from composite_core.study.queries.options import combination_name

SHOWN = 10
_PRECISIONS_SHOWN = (0.2, 0.5, 0.8)


def answer_text(answer: Record) -> Iterator[str]:
    yield answer["sentence"]
    yield from answer["notes"]
    for number, step in enumerate(answer["steps"], start=1):
        if step["merges"]:
            yield f"\nStep {number}, by the {answer['rule']} rule:"
            rows = (
                (
                    combination_name([one["first"], one["second"]]),
                    f"{one['photos']:,}",
                    f"{one['gain']:+.4f}" if one["photos"] else None,
                    "merged" if one["chosen"] else "",
                )
                for one in step["merges"][:SHOWN]
            )
            yield from table(["pair", "photos", "gain", ""], rows)
    yield ""
    scores = ((name, r["validated_ap"], r["test_ap"]) for name, r in answer["rankings"].items())
    yield from table(["", "validated AP", "test AP"], scores)
    if combinations := answer.get("combinations"):
        yield f"\nThe most learnable of {len(combinations):,} combinations:"
        best = (
            (combination_name(one["components"]), one["learnability"], one["validated_ap"])
            for one in combinations[:SHOWN]
        )
        yield from table(["combination", "learnability", "validated AP"], best)
    yield "\nThe best matches among the test photos:"
    matches = (
        (
            Path(one["path"]).name,
            " ".join(f"{value:.0f}" for value in one["box"]),
            one["probability"],
            one["outcome"],
        )
        for one in answer["rankings"]["chosen"]["matches"]
    )
    yield from table(["photo", "x1 y1 x2 y2", "probability", ""], matches)


def experiments_text(record: Record) -> Iterator[str]:
    from composite_core.plots.wording import format_difference, list_no_interval_reasons

    shown = [record["precisions"].index(precision) for precision in _PRECISIONS_SHOWN]
    header = ["", "AP", "over independent (95% interval)", "merges", "uncalibrated"]
    header += [f"recall at {precision}" for precision in _PRECISIONS_SHOWN]
    for band, kind in record["kinds"].items():
        yield f"{kind['queries']:,} queries with {band} examples, on the test split:"
        rows = (
            (
                name,
                f"{own['ap']:.4f}",
                format_difference(own, 4),
                f"{own['share_merged']:.0%}",
                own["uncalibrated_ap"],
                *(own["recalls"][column] for column in shown),
            )
            for name, own in kind["policies"].items()
        )
        yield from table(header, rows)
        yield from list_no_interval_reasons(kind["policies"].values())
        yield ""
    if codes := record["codes"]:
        yield "AP with binary codes in place of features:"
        columns = [(band, rule) for band, aps in codes[0]["aps"].items() for rule in aps]
        coded = (
            [one["code"], one["bits"], one["gain_correlation"]]
            + [one["aps"][band][rule] for band, rule in columns]
            for one in codes
        )
        yield from table(["", "bits", "gain correlation", *map(" ".join, columns)], coded)
        yield ""
    if times := record["timing"]:
        yield "Milliseconds to choose, by the length of the query:"
        names = [name for name in times[0] if name != "length"]
        timed = (
            (row["length"], *(1000 * row[name] if name in row else None for name in names))
            for row in times
        )
        yield from table(["", *names], timed)
        yield ""
    yield "The lemma held in {held:,} of {cases:,} cases.".format(**record["lemma"])
    yield "Readiest to merge: " + ", ".join(one["attribute"] for one in record["readiness"][:5])
