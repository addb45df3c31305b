"""Removes what a deleted study has left outside its own directory."""

from contextlib import suppress
from pathlib import Path

from composite_core.storage import references, upkeep
from composite_core.storage.locks import is_held
from composite_core.storage.places import cache_folder
from composite_core.storage.scratch import discard, is_claimed, sweep
from composite_core.study.workers.jobs import list_jobs


def remove_cached_data(study_directory: Path) -> None:
    """Remove the cache entries that only the study in `study_directory` has used.

    Every copy of a user's file (`upkeep.COPY_KINDS`) is removed too, unless unfinished work needs
    it. No study depends on one, and most were made for a preview, before their study had a name.
    """
    study_entries = references.list_references(study_directory)
    is_cache_in_use = is_claimed(cache_folder())
    shared_entries: set[Path] = set()
    active_entries = _list_job_inputs()
    for owner in set(references.list_owners()) - {study_directory}:
        owner_entries = references.list_references(owner)
        is_importing = is_cache_in_use and not owner.exists()
        if is_importing or is_held(owner / "run.lock"):
            active_entries |= owner_entries
        elif owner.exists():
            shared_entries |= owner_entries
    removable_entries = study_entries - shared_entries
    for entry in upkeep.entries():
        path = Path(entry.path)
        is_removable = entry.kind in upkeep.COPY_KINDS or path in removable_entries
        if is_removable and path not in active_entries:
            with suppress(OSError):  # Already removed, or on Windows mapped by a dashboard.
                discard(path)
    references.remove_references(study_directory)
    references.set_cache_owner(None)
    sweep(study_directory.parent)
    for kind in upkeep.COPY_KINDS if is_cache_in_use else upkeep.KINDS:
        sweep(cache_folder() / kind)


def _list_job_inputs() -> set[Path]:
    """Return the paths, and their parents, in the arguments of jobs that can still run."""
    arguments = (
        Path(value)
        for job in list_jobs()
        if job.status.state != "done"
        for value in job.arguments.values()
        if isinstance(value, str)
    )
    return {path for argument in arguments for path in (argument, *argument.parents)}
