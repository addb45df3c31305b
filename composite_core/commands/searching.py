"""Commands that look for phrases, graphs and attributes."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from composite_core.commands import query_text, terminal
from composite_core.commands.arguments import Json, Name, Policy
from composite_core.study.queries.options import BITS, DEFAULT_RULE, QUERIES, RULES
from composite_core.study.study import Study

commands = Typer()


@commands.command()
def locate(
    name: Name,
    phrase: Annotated[str, Argument(help='Such as "wooden chair" or "person riding horse".')],
    images: list[Path],
    strategy: Policy = "recommended",
    as_json: Json = False,
) -> None:
    """Find a phrase in any photos."""
    with terminal.progress_bars() as progress:
        found = Study(name).locate(phrase, images, strategy, progress)
    terminal.show(found, as_json, terminal.locate_text)


@commands.command()
def ground(
    name: Name,
    graph: Annotated[str, Argument(help='Such as "person riding horse; person wearing hat".')],
    images: Annotated[list[Path] | None, Argument(help="Left out, test photos are ranked.")] = None,
    strategy: Policy = "recommended",
    top: Annotated[int, Option(min=1, help="How many of the ranked test photos to print.")] = 5,
    as_json: Json = False,
) -> None:
    """Give each object of a scene graph a box."""
    with terminal.progress_bars() as progress:
        found = Study(name).ground(graph, images or (), strategy, progress)
    terminal.show(found if images else found[:top], as_json, terminal.ground_text)


@commands.command()
def query(
    name: Name,
    attributes: Annotated[list[str] | None, Argument(help="Two to eight attributes.")] = None,
    object: Annotated[str, Option(help="The object that has them.")] = "",
    rule: Annotated[str, Option(help=", ".join(RULES))] = DEFAULT_RULE,
    explain: Annotated[bool, Option("--explain", help="Validate every combination.")] = False,
    as_json: Json = False,
) -> None:
    """Say which attributes to merge, and list the best matches."""
    with terminal.progress_bars() as progress:
        found = Study(name).query(attributes or (), object, rule, explain, progress)
    terminal.show(found, as_json, query_text.answer_text)


@commands.command()
def query_experiments(
    name: Name,
    queries: Annotated[int, Option(help="With many examples, and again with few.")] = QUERIES,
    bits: Annotated[list[int] | None, Option(help="A length of code to try. Repeatable.")] = None,
    as_json: Json = False,
) -> None:
    """Compare the merge rules on sampled three-attribute queries."""
    with terminal.progress_bars() as progress:
        record = Study(name).run_query_experiments(queries, bits or BITS, progress)
    terminal.show(record, as_json, query_text.experiments_text)
