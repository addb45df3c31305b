"""The `composites` command. Bad input exits with status 2 and a sentence."""

import os
import sys
from typing import Annotated

import typer
from typer import Option

from composite_core.commands import analysis, care, data, edits, running, searching, terminal
from composite_core.errors import CompositeError, InputError

cli = typer.Typer(
    help="Should a phrase have one joint detector, or one detector per word?",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in (data, running, searching, analysis, edits, care):
    cli.add_typer(group.commands)


@cli.command()
def app(
    port: Annotated[int | None, Option(min=1, max=65535, help="By default, 8501 or next.")] = None,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
    share: Annotated[bool, Option("--share", help="Serve a class, read-only.")] = False,
    study: Annotated[
        list[str] | None, Option(help="What the class sees; repeatable. By default, the demo.")
    ] = None,
    address: Annotated[
        str, Option(help="Where to listen. Beyond this computer, read-only without a password.")
    ] = "",
    host_name: Annotated[str, Option(help="A name by which others reach this computer.")] = "",
    ask_password: Annotated[
        bool, Option("--ask-password", help="Set one now, instead of in COMPOSITES_PASSWORD.")
    ] = False,
) -> None:
    """Open the dashboard."""
    from composite_core.serving import serve
    from composite_core.sharing.addresses import EVERYWHERE, LOOPBACK
    from composite_core.sharing.audience import PASSWORD_VARIABLE, Audience
    from composite_core.study.study import DEMO
    from composite_core.study.workers.jobs import list_jobs

    if study and not share:
        raise InputError("--study says what a class sees, so it goes with --share.")
    password = os.environ.get(PASSWORD_VARIABLE, "")
    if ask_password:
        password = typer.prompt("Password", hide_input=True, confirmation_prompt=True)
    address = address or (EVERYWHERE if share else LOOPBACK)
    studies = tuple(study or [DEMO]) if share else ()
    status = serve(port, browser, Audience(address, host_name, studies, password))
    terminal.say("The dashboard has stopped.")
    for job in list_jobs():
        if job.status.active:
            terminal.say(f"Still going: {job.title}. To follow or cancel it, open the dashboard.")
    raise typer.Exit(status)


def main() -> None:
    try:
        cli()
    except (CompositeError, OSError) as error:
        terminal.say(str(error))
        sys.exit(2)
