"""Commands that look after the cache, and after photos that have moved."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from composite_core.commands import terminal
from composite_core.commands.arguments import Json, Name
from composite_core.errors import InputError
from composite_core.storage import upkeep
from composite_core.storage.places import cache_folder, studies_folder
from composite_core.storage.scratch import sweep
from composite_core.study.study import Study

commands = Typer()


@commands.command()
def cache(
    clear: Annotated[bool, Option("--clear", help="Empty it. No study loses anything.")] = False,
    limit: Annotated[float | None, Option(help="Keep it to so many GB from now on.")] = None,
    as_json: Json = False,
) -> None:
    """Show what the cache holds, clear it, or set its limit."""
    if limit is not None:
        upkeep.set_limit(limit)
        upkeep.trim()
    if clear:
        upkeep.clear()
        sweep(studies_folder())
    terminal.show(_usage(), as_json, _usage_text)


@commands.command()
def relink(
    name: Name,
    folder: Annotated[Path | None, Argument(help="Where the photos are now.")] = None,
    accept_changed: Annotated[
        bool, Option("--accept-changed", help="Keep changed photos, if their size is the same.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Find photos that were moved or renamed, by their contents."""
    with terminal.progress_bars() as progress:
        done = Study(name).relink(folder, accept_changed, progress)
    terminal.show(asdict(done), as_json, lambda _: [done.sentence])
    if lost := done.missing + done.changed:
        raise InputError(
            f"No copy of {lost[0]} as it was imported was found. Give a folder that holds one. "
            "A changed photo of the same width and height can be kept with --accept-changed."
        )


def _usage() -> terminal.Record:
    held = upkeep.entries()
    sizes = {name: [one.size for one in held if one.kind == name] for name in upkeep.KINDS}
    return {
        "folder": str(cache_folder()),
        "bytes": sum(one.size for one in held),
        "limit_bytes": upkeep.limit_bytes(),
        "kinds": {
            name: {"holds": upkeep.KINDS[name].holds, "entries": len(own), "bytes": sum(own)}
            for name, own in sorted(sizes.items(), key=lambda item: -sum(item[1]))
            if own
        },
    }


def _usage_text(usage: terminal.Record) -> Iterator[str]:
    from rich.filesize import decimal

    total, limit, kinds = usage["bytes"], usage["limit_bytes"], usage["kinds"].values()
    state = f"holds {decimal(total)}" if kinds else "is empty"
    yield f"The cache in {usage['folder']} {state}. Its limit is {decimal(limit)}."
    if kinds:
        rows = ((one["holds"], f"{one['entries']:,}", decimal(one["bytes"])) for one in kinds)
        yield from terminal.table(["", "entries", "size"], rows)
    if total > limit:
        yield "What was used last is kept even over the limit. To trim it now, give --limit again."
