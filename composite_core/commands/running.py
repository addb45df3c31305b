"""Commands that run a study and report on it."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from composite_core.commands import terminal
from composite_core.commands.arguments import Json, Name
from composite_core.study.settings import CHOICES, PRESETS, TASKS
from composite_core.study.study import Study

commands = Typer()
TaskName = Annotated[str | None, Option(help="By default, the study's first.")]


@commands.command()
def run(
    name: Name,
    sample: Annotated[int | None, Option(help="Validate so many, and predict the rest.")] = None,
    only: Annotated[list[str] | None, Option(help="Validate this phrase. Repeatable.")] = None,
    task: Annotated[list[str] | None, Option(help=f"{', '.join(TASKS)}. Repeatable.")] = None,
    preset: Annotated[str | None, Option(help=", ".join(PRESETS))] = None,
    backbone: Annotated[str | None, Option(help="Any pretrained timm model.")] = None,
    size: Annotated[int | None, Option(help="The longer side of a photo, in pixels.")] = None,
    crops: Annotated[bool | None, Option("--crops/--no-crops", help="One pass per box.")] = None,
    proposer: Annotated[str | None, Option(help=", ".join(CHOICES["proposer"]))] = None,
    proposals: Annotated[int | None, Option(help="Boxes per photo.")] = None,
    cost: Annotated[float | None, Option(help="The SVM's C.")] = None,
    score: Annotated[str | None, Option(help=", ".join(CHOICES["score"]))] = None,
    min_images: Annotated[int | None, Option(help="Training photos that a phrase needs.")] = None,
    seed: int | None = None,
    scheduler: Annotated[str | None, Option(help="The address of a Dask scheduler.")] = None,
) -> None:
    """Compute features, statistics, validation, choices and test scores.

    Settings that are given stay with the study.
    """
    with terminal.progress_bars() as progress:
        study = Study(name)
        settings = study.settings.changed(
            preset,
            backbone=backbone,
            size=size,
            crops=crops,
            proposer=proposer,
            proposals=proposals,
            cost=cost,
            score=score,
            min_images=min_images,
            seed=seed,
        )
        done = study.run(
            sample,
            only or (),
            task or (),
            settings=settings,
            progress=progress,
            scheduler=scheduler,
            announce=lambda estimate: terminal.say(estimate.sentence),
        )
    terminal.show(study.report(done.number), False, terminal.report_text)
    if only:
        from composite_core.study.pipeline.requests import Request, resolve

        requested = resolve(study.workspace(), Request(tuple(task or ()), tuple(only)), {})
        keys = {work.task.name: [composite.key for composite in work.pending] for work in requested}
        terminal.show(done, False, lambda run: terminal.verdicts_text(run, keys))


@commands.command()
def report(
    name: Name,
    run: Annotated[int | None, Option(help="An earlier run's number.")] = None,
    evidence: Annotated[bool, Option("--evidence", help="Add the experiments.")] = False,
    as_json: Json = False,
) -> None:
    """Print the results."""
    terminal.show(Study(name).report(run), as_json, lambda r: terminal.report_text(r, evidence))


@commands.command()
def save_selector(
    name: Name, to: Annotated[Path, Option(help="A JSON file.")], task: TaskName = None
) -> None:
    """Save the selector, fitted on every validated composite."""
    Study(name).save_selector(to, task)


@commands.command()
def apply_selector(name: Name, file: Path, task: TaskName = None, as_json: Json = False) -> None:
    """Choose with a saved selector, and say how well it carries over to this study."""
    table, scores = Study(name).apply_selector(file, task)
    record = {"scores": scores, "choices": table.to_dict("records")}
    terminal.show(record, as_json, terminal.transfer_text)
