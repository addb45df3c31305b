"""Arguments that several commands take."""

from typing import Annotated

from typer import Argument, Option

Name = Annotated[str, Argument(help="The study.")]
Json = Annotated[bool, Option("--json", help="Print only JSON.")]
Policy = Annotated[str, Option(help="recommended, independent, joint or another strategy.")]
