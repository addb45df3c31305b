"""Results and progress as text. Results go to standard output, and all else to standard error."""

import io
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from composite_core.progress import Progress
from composite_core.study.runs import Run

NOTICES_SHOWN = 8
Record = dict[str, Any]
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(message: str) -> None:
    print(_harmless(message), file=sys.stderr)


def show(value: Any, as_json: bool, text: Callable[[Any], Iterable[str]]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # On Windows, a pipe takes only some letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    if as_json:
        print(json.dumps(value, indent=1, allow_nan=False))
    else:
        print(_harmless("\n".join(text(value))))


def _harmless(text: str) -> str:
    """A terminal would obey the control characters in a label or a file's name."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for the stage at hand. Where nobody watches, as in a log, a line per stage."""
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True)
    columns = rich.BarColumn(), rich.MofNCompleteColumn(), rich.TimeRemainingColumn()
    bars = rich.Progress(
        rich.TextColumn("{task.description}", markup=False),
        *columns,
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    bar = bars.add_task("Starting", total=None)

    def report(stage: str, done: int, total: int) -> None:
        stage = _harmless(stage)
        if stage != bars.tasks[0].description or not done:
            if bars.disable and stage != bars.tasks[0].description:
                say(stage)
            bars.reset(bar, description=stage, total=total)
        bars.update(bar, completed=done)

    try:
        with bars:
            yield report
    except KeyboardInterrupt:
        say("Stopped. What was finished is kept. Give the same command again to go on.")
        raise


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    def cell(value: Any) -> str:
        return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)

    cells = [[cell(value) for value in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for first, *rest in cells:
        numbers = (text.rjust(width) for text, width in zip(rest, widths[1:], strict=True))
        yield "  ".join(["", first.ljust(widths[0]), *numbers])


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def import_text(record: Record) -> Iterator[str]:
    yield f"Read as {record['format']}: {_counts(record['counts'])}."
    for kind in ("skipped", "changed"):
        if notices := record[kind]:
            yield f"{len(notices):,} {kind}:"
            yield from (f"  {one['where']}: {one['why']}" for one in notices[:NOTICES_SHOWN])
            if len(notices) > NOTICES_SHOWN:
                yield f"  and {len(notices) - NOTICES_SHOWN:,} more, which --json lists."


def report_text(report: Record, evidence: bool = False) -> Iterator[str]:
    kind = " (synthetic scenes)" if report["synthetic"] else ""
    yield f"{report['study']}{kind}, run {report['run']}: {_counts(report['counts'])}."
    if caveat := report.get("caveat"):
        yield caveat
    for name, task in report["tasks"].items():
        verdicts = task["verdicts"]
        yield f"\n{name}: {task['composites']:,} composites, {task['validated']:,} validated."
        yield (
            f"  Train its own detector: {verdicts['joint']:,}. "
            f"Its parts are enough: {verdicts['independent']:,}. "
            f"Not enough evidence: {verdicts['undecided']:,}."
        )
        if covered := task.get("coverage", {}).get("test"):
            yield f"  Proposals cover {covered:.1%} of the test objects."
        if not task["scores"]:
            yield "  No fully validated composite has enough test instances for a mean score."
            continue
        yield f"  Mean test scores of {task['scored']:,} composites:"
        yield from _policy_table(task)
        if evidence:
            yield from _evidence_text(task)
    if grounding := report.get("grounding"):
        yield f"\nGrounding the test photos' own graphs, {grounding['objects']:,} objects:"
        rows = {
            f"{policy}, {variant.replace('_', ' ')}": scores
            for variant in ("without_relations", "with_relations")
            for policy, scores in grounding[variant].items()
        }
        yield from _records_table(rows)
    yield "\nSeconds: " + ", ".join(f"{k} {v:.0f}" for k, v in report["seconds"].items())
    if evidence:
        yield from _published_text(report["seconds"])


def _published_text(seconds: dict[str, float]) -> Iterator[str]:
    from composite_core.study.views import published

    if validating := seconds.get("training", 0) + seconds.get("scoring", 0):
        predicting = seconds["statistics"] + seconds["selection"]
        yield f"Predicting took {predicting:.1f} s, and validating and testing {validating:.1f} s."
    yield "\nPublished by Rosenthal, Shamir and Sigal, on other data and with other features:"
    yield published.SCORES.to_string(na_rep="-")


def _records_table(rows: dict[str, Record]) -> Iterator[str]:
    header = ["", *next(iter(rows.values()))]
    return table(header, ([name, *row.values()] for name, row in rows.items()))


def _policy_table(task: Record) -> Iterator[str]:
    from composite_core.plots.wording import format_difference, list_no_interval_reasons

    against = f"{task['score']} over {task['evidence']['best_uniform']} (95% interval)"
    differences = task["evidence"]["differences"]
    yield from _records_table(
        {
            policy: {name: scores[policy] for name, scores in task["scores"].items()}
            | {against: format_difference(difference)}
            for policy, difference in differences.items()
        }
    )
    yield from (f"  {reason}" for reason in list_no_interval_reasons(differences.values()))


def _evidence_text(task: Record) -> Iterator[str]:
    evidence = task["evidence"]
    yield "  Signs of the joint margin that held on the test split:"
    yield from _records_table(evidence["signs"])
    shown = ("independent", "joint", "published_selector", "recommended")
    if rising := evidence["by_minimum_examples"]:
        yield "  By the least number of joint examples:"
        yield from _records_table(
            {
                row["minimum"]: {"composites": row["composites"]}
                | {policy: row["scores"].get(policy) for policy in shown}
                for row in rising
            }
        )
    if noise := evidence["oracle_noise"]:
        yield (
            f"  Choosing on half of the test photos, the oracle leads by {noise['same_half']:+.3f} "
            f"on that half and by {noise['other_half']:+.3f} on the other."
        )
    if importance := list(evidence["importance"])[:5]:
        yield f"  The statistics that move predictions most: {', '.join(importance)}."


def transfer_text(record: Record) -> Iterator[str]:
    joint = [row["phrase"] for row in record["choices"] if row["choice"] != "independent"]
    yield f"The selector chooses joint for {len(joint):,} of {len(record['choices']):,} composites."
    yield from (f"  {phrase}" for phrase in joint[:NOTICES_SHOWN])
    yield from table(["On the test split", ""], record["scores"].items())


def verdicts_text(run: Run, keys_by_task: dict[str, list[str]]) -> Iterator[str]:
    from composite_core.study.views.sentences import verdict_sentence

    for task, keys in keys_by_task.items():
        for key in keys:
            yield f"{task}: {verdict_sentence(run.results(task).composites.loc[key])}"


def _box(box: Sequence[float]) -> str:
    return " ".join(f"{value:.0f}" for value in box)


def locate_text(photos: list[Record]) -> Iterator[str]:
    for photo in photos:
        yield f'{photo["image"]}: "{photo["phrase"]}", by {photo["strategy"]}'
        rows = (
            (one["probability"], " -> ".join(map(_box, one.get("boxes") or [one["box"]])))
            for one in photo["detections"]
        )
        yield from table(["probability", "x1 y1 x2 y2"], rows)


def ground_text(groundings: list[Record]) -> Iterator[str]:
    for found in groundings:
        yield f"{found['image']}: log probability {found['log_probability']:.2f}"
        names = [one["name"] for one in found["objects"]]
        rows = [(one["name"], one["probability"], _box(one["box"])) for one in found["objects"]]
        rows += [
            (f"{one['phrase']}, on {names[one['object']]}", one["probability"], one["strategy"])
            for one in found["factors"]
        ]
        rows += [
            (
                f"{names[one['subject']]} {one['predicate']} {names[one['object']]}",
                one["probability"],
                "spatial",
            )
            for one in found["relations"]
        ]
        yield from table(["factor", "probability", "box or strategy"], rows)
