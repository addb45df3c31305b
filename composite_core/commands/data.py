"""Commands that make and manage studies."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer, confirm

from composite_core.commands import terminal
from composite_core.commands.arguments import Json, Name
from composite_core.errors import InputError
from composite_core.study.managing import downloads
from composite_core.study.packs.layout import is_pack
from composite_core.study.study import Study

commands = Typer()

Yes = Annotated[bool, Option("--yes", help="Do not ask first.")]


@commands.command("import")
def import_data(
    path: Annotated[
        Path, Argument(help="A label file, a folder or zip that holds one, or a pack.")
    ],
    name: Annotated[str, Option(help="What to call the study.")],
    images: Annotated[Path | None, Option(help="The folder or zip of photos.")] = None,
    format: Annotated[str | None, Option(help="Left out, it is recognized.")] = None,
    image_column: str | None = None,
    object_column: str | None = None,
    attribute_column: Annotated[list[str] | None, Option(help="Repeatable.")] = None,
    group_column: Annotated[str | None, Option(help="Keeps groups in one split.")] = None,
    relations: Annotated[Path | None, Option(help="A table: subject, predicate, object.")] = None,
    aliases: Annotated[Path | None, Option(help="A table: word, alias.")] = None,
    families: Annotated[Path | None, Option(help="A table: word, family.")] = None,
    parents: Annotated[Path | None, Option(help="A table: word, parent.")] = None,
    features: Annotated[Path | None, Option(help="Your own feature vectors, by id.")] = None,
    merge: Annotated[list[str] | None, Option(help="SYNONYM=WORD. Repeatable.")] = None,
    drop: Annotated[list[str] | None, Option(help="A word to leave out. Repeatable.")] = None,
    min_count: Annotated[int, Option(help="Drop words with fewer examples.")] = 1,
    missing: Annotated[str | None, Option(help="A missing attribute: no or unknown.")] = None,
    near_duplicates: Annotated[
        bool | None, Option(help="By default, found from pixels. On: with the backbone too.")
    ] = None,
    add: Annotated[bool, Option("--add", help="Add the photos to the study of that name.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Read and count, but save nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Make a study from labelled photos or a pack, or add photos to one."""
    from composite_core.study.managing import adding, building

    options: dict[str, Any] = {
        "images": images,
        "format": format,
        "image_column": image_column,
        "object_column": object_column,
        "attribute_columns": tuple(attribute_column or ()),
        "group_column": group_column,
        "relations": relations,
        "aliases": aliases,
        "families": families,
        "parents": parents,
        "features": features,
        "merge": tuple(pair.partition("=")[::2] for pair in merge or ()),
        "drop": tuple(drop or ()),
        "min_count": min_count,
        "missing": missing,
        "near_duplicates": near_duplicates,
    }
    if add and is_pack(path):
        raise InputError("A pack is a whole study, and cannot be added to one. Leave out --add.")
    with terminal.progress_bars() as progress:
        if dry_run and add:
            record = building.summary(adding.read_addition(Study(name), path, progress, **options))
        elif dry_run:
            record = Study.preview(path, progress, **options)
        elif add:
            record = Study(name).add_photos(path, progress, **options)
        else:
            record = Study.import_data(path, name, progress, **options).record
    _show_import(record, as_json, None if dry_run else name)


@commands.command()
def pack(name: Name, to: Annotated[Path, Option(help="The zip file to write.")]) -> None:
    """Write a study as one file, which import opens without photos, a model or a network."""
    with terminal.progress_bars() as progress:
        Study(name).pack(to, progress)
    terminal.say(f"Wrote {to}, {to.expanduser().stat().st_size / 1e6:.1f} MB.")


@commands.command()
def download(
    data_set: Annotated[str, Argument(help=", ".join(downloads.PUBLIC_SETS))],
    name: Annotated[str | None, Option(help="What to call the study.")] = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Fetch one of the papers' public data sets, and make a study of it."""
    from composite_core.study.managing import keeping

    public, name = downloads.public_set(data_set), name or data_set
    keeping.check_name(name)
    terminal.say(f"{public.title} ({public.credit}): about {public.gigabytes:g} GB.")
    terminal.say("\n".join([*public.urls, downloads.TERMS]))
    _agree(f"Download it into {downloads.downloads_folder()}?", yes)
    with terminal.progress_bars() as progress:
        folder = downloads.download(data_set, progress)
        study = Study.import_data(folder, name, progress, format=data_set)
    _show_import(study.record, as_json, name)


@commands.command()
def rename(name: Name, new_name: str) -> None:
    """Give a study another name."""
    Study(name).rename(new_name)


@commands.command()
def delete(name: Name, yes: Yes = False) -> None:
    """Delete a study's labels, edits and results. Photos outside its folder stay."""
    study = Study(name)
    _agree(f"Delete {study.folder} for good?", yes)
    study.delete()


def _agree(question: str, agreed: bool) -> None:
    if not agreed and not (sys.stdin.isatty() and confirm(question, err=True)):
        raise InputError(f"Nothing was done. {question} Add --yes to agree.")


def _show_import(record: dict[str, Any], as_json: bool, name: str | None) -> None:
    shown = {key: record[key] for key in ("format", "counts", "skipped", "changed")}
    terminal.show(shown, as_json, terminal.import_text)
    if name:
        verb = "report" if Study(name).runs else "run"
        terminal.say(f'Next: composites {verb} "{name}"')
