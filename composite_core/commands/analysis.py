"""Commands that analyse and export a run."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from composite_core.commands import terminal
from composite_core.commands.arguments import Json, Name
from composite_core.evaluation.kinds import KINDS
from composite_core.study.study import Study

commands = Typer()


@commands.command()
def errors(
    name: Name,
    phrase: Annotated[str, Argument(help="Left out, all phrases are analysed.")] = "",
    word: Annotated[str, Option(help="Only the phrases with this word.")] = "",
    model: Annotated[str, Option(help="A run's number, or the name of predictions.")] = "",
    task: str | None = None,
    test: Annotated[bool, Option("--test", help="Use the test photos.")] = False,
    as_json: Json = False,
) -> None:
    """Count the kinds of error, and say what each costs."""
    from composite_core.study.analysis import sentences

    chosen = int(model) if model.isdecimal() else model or None
    analysis = Study(name).errors(phrase, word, chosen, task, "test" if test else "validation")
    found = analysis.breakdown()

    def text(record: dict[str, Any]) -> Iterator[str]:
        yield sentences.setting(analysis.view)
        if coverage := sentences.describe_coverage(analysis.study, analysis.view):
            yield coverage
        yield from sentences.verdict(found)
        rows = [
            (
                row["strategy"],
                KINDS[row["outcome"]].label.lower(),
                row["group"],
                row["count"],
                f"{row['price']:.3f}",
            )
            for row in sorted(record["outcomes"], key=lambda row: row["strategy"])
        ]
        yield from terminal.table(["strategy", "outcome", "TIDE", "count", "AP if fixed"], rows)

    record = {"ap": found.means["ap"].to_dict(), "outcomes": found.summary.to_dict("records")}
    terminal.show(record, as_json, text)


@commands.command()
def predictions(
    name: Name,
    file: Annotated[Path, Argument(help="COCO results, or a table of scores.")],
    called: Annotated[str, Option("--as", help="A name for the model.")],
    categories: Annotated[Path | None, Option(help="The COCO file that names the ids.")] = None,
    as_json: Json = False,
) -> None:
    """Import another model's predictions, to analyse and compare them."""
    from composite_core.study.analysis.sentences import describe_import

    terminal.show(
        Study(name).import_predictions(file, called, categories), as_json, describe_import
    )


@commands.command()
def retrain(name: Name) -> None:
    """Measure again the phrases that edits have affected."""
    with terminal.progress_bars() as progress:
        run = Study(name).run(stale=True, progress=progress)
    terminal.say(f"Run {run.number} has today's labels.")


@commands.command()
def export(
    name: Name,
    to: Annotated[Path, Option(help="A new or empty folder.")],
    run: Annotated[int | None, Option(help="Left out, the current run.")] = None,
    format: Annotated[str, Option(help="Of the tables: csv or parquet.")] = "csv",
) -> None:
    """Write tables, detections, corrected labels, detectors and HTML reports."""
    with terminal.progress_bars() as progress:
        Study(name).export(to, run, progress, format)
