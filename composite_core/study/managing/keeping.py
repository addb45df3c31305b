"""Renaming and deleting studies."""

from composite_core.errors import InputError
from composite_core.storage.atomic import rename
from composite_core.storage.failures import explaining_writes
from composite_core.storage.locks import is_held
from composite_core.storage.references import move_references
from composite_core.storage.scratch import new_scratch, remove
from composite_core.study.managing.cleanup import remove_cached_data
from composite_core.study.store import (
    IDENTITY_FILE,
    Store,
    check_free,
    claim_name,
    folder_of,
    write_identity,
)
from composite_core.study.workers.jobs import list_jobs


def check_name(name: str) -> None:
    """Raises unless a new study can have this name."""
    check_free(name)
    if any(job.status.active for job in list_jobs(name)):
        raise InputError(f'There is already a study "{name}". Choose another name.')


def rename_study(study: Store, name: str) -> None:
    with study.locked():
        if name.casefold() != study.name.casefold():
            check_name(name)
            claim_name(name)
        _release(study)
        if not (study.folder / IDENTITY_FILE).exists():
            write_identity(study.folder)
        with explaining_writes(study.folder.parent):
            rename(study.folder, folder_of(name))
    move_references(study.folder, folder_of(name))


def delete_study(study: Store) -> None:
    """Its labels, edits, results, unpacked photos and cache entries go. Other photos stay."""
    with study.locked(), explaining_writes(study.folder.parent):
        _release(study)
        deleted_directory = study.folder.rename(new_scratch(study.folder.parent))
    remove(deleted_directory)
    remove_cached_data(study.folder)


def _release(study: Store) -> None:
    """Forget the study's jobs, unless something is still at work on it."""
    jobs = list_jobs(study.name)
    if is_held(study.folder / "run.lock") or any(job.status.active for job in jobs):
        raise InputError(f'"{study.name}" is being worked on. Let that finish, or cancel it.')
    for job in jobs:
        job.dismiss()
    study.forget_tables()  # Windows moves no folder while a file in it is mapped.
