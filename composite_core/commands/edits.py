"""Commands that list, undo and redo label edits."""

from typing import Annotated

from typer import Argument, Typer

from composite_core.commands import terminal
from composite_core.commands.arguments import Json, Name
from composite_core.study.study import Study

commands = Typer()


@commands.command("edits")
def list_edits(name: Name, as_json: Json = False) -> None:
    """List the edits that are in effect, oldest first."""
    edits = [
        {"number": edit.number, "created": edit.created, "summary": edit.summary}
        for edit in Study(name).log.active
    ]
    lines = [f"{edit['number']}. {edit['summary']}" for edit in edits] or ["No edits."]
    terminal.show({"edits": edits}, as_json, lambda _: lines)


@commands.command("undo")
def undo_edit(
    name: Name, number: Annotated[int | None, Argument(help="Left out, the last edit.")] = None
) -> None:
    """Undo one edit."""
    terminal.say(f"{Study(name).undo(number).summary}.")


@commands.command("redo")
def redo_edit(name: Name) -> None:
    """Restore the edit that was undone last."""
    terminal.say(f"{Study(name).redo().summary}.")
