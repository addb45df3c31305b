"""A study's folder: its record, its labels and its runs."""

import re
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import asdict, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from composite_core.errors import InputError
from composite_core.progress import Progress
from composite_core.sharing import mode
from composite_core.storage.atomic import read_json, rename, write_json, writing
from composite_core.storage.failures import explaining_damage
from composite_core.storage.locks import holding, is_held
from composite_core.storage.places import studies_folder
from composite_core.storage.references import set_cache_owner
from composite_core.storage.scratch import discard, is_scratch, sweep
from composite_core.storage.upkeep import using_cache
from composite_core.study.editing.log import EditLog, now
from composite_core.study.runs import Results, Run
from composite_core.study.settings import Settings

if TYPE_CHECKING:
    from composite_core.datasets.labels import Labels
    from composite_core.datasets.tables import Dataset

FORMAT_VERSION = 2
"""A study of version 1 keeps it until it is given something that version 1 cannot hold."""
IDENTITY_FILE = "identity"
"""Holds a random token, which differs between studies that have had the same name."""
_LOCK_POLL_SECONDS = 0.5
_LEFTOVER_FILE = re.compile(
    r"run\.lock|edits/edits\.lock|queries/experiments\.json|photos/scene_\d{4}\.jpg"
)
FORMER_TABLES = "dataset.former"
"""Where the tables lie while new ones take their place, which no system does in one step."""
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[1-9¹²³]) *(\..*)?", re.IGNORECASE)


def study_names() -> list[str]:
    records = studies_folder().glob("[!.]*/study.json")
    return sorted(record.parent.name for record in records if mode.is_visible(record.parent.name))


def checked_name(name: str, what: str) -> str:
    """A name that is safe as a folder's."""
    if not re.fullmatch(r"\w([\w .-]{0,62}\w)?", name):
        raise InputError(
            f'"{name}" cannot name {what}. Use up to 64 letters and digits, '
            "with spaces, dots, hyphens or underscores between them."
        )
    if sys.platform == "win32" and _WINDOWS_DEVICE.fullmatch(name):
        raise InputError(f'"{name}" cannot name {what}: Windows keeps it for a device.')
    return name


def folder_of(name: str) -> Path:
    return studies_folder() / checked_name(name, "a study")


def check_free(name: str) -> None:
    """Names that differ only in case would share a folder on macOS and Windows."""
    for folder in folder_of(name).parent.glob("*"):
        if folder.name.casefold() == name.casefold() and not _is_leftover(folder):
            raise InputError(
                f'There is already a study "{folder.name}", in {folder}. Choose another name.'
            )


def lock_studies() -> AbstractContextManager[None]:
    """Hold the lock under which studies are edited, renamed and deleted. It is not reentrant.

    It is outside the study directories, so acquiring it cannot recreate one that was removed.
    """
    return holding(studies_folder().with_name("studies.lock"))


def claim_name(name: str) -> None:
    """Raise unless `name` is free, and remove leftovers under it. Requires `lock_studies`."""
    check_free(name)
    if folder_of(name).exists():
        discard(folder_of(name))


def write_identity(directory: Path) -> None:
    write_json(directory / IDENTITY_FILE, uuid.uuid4().hex)


def _is_leftover(directory: Path) -> bool:
    """Return True if `directory` has only files written after its study was moved or deleted."""
    if not directory.is_dir() or (directory / "study.json").exists():
        return False
    return all(
        is_scratch(path) or _LEFTOVER_FILE.fullmatch(path.relative_to(directory).as_posix())
        for path in directory.rglob("*")
        if path.is_symlink() or not path.is_dir()
    )


@contextmanager
def new_study(name: str) -> Iterator[Path]:
    """Yield a scratch folder, which becomes the study once `write_study` has filled it."""
    mode.refuse_change()
    check_free(name)
    sweep(studies_folder())
    set_cache_owner(folder_of(name))
    with using_cache(), writing(folder_of(name)) as scratch:
        scratch.mkdir()
        yield scratch
        write_identity(scratch)
        with lock_studies():
            claim_name(name)


def stored_path(folder: Path, photo: str) -> str:
    """Photos inside a study's folder go by relative paths, so that the study can move."""
    path = Path(photo)
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else str(path)


def write_study(folder: Path, dataset: Dataset, settings: Settings, **about: Any) -> None:
    paths = [stored_path(folder, path) for path in dataset.images["path"]]
    replace(dataset, images=dataset.images.assign(path=paths)).save(folder / "dataset")
    record = {
        "format_version": FORMAT_VERSION,
        "created": now(),
        "counts": dataset.counts,
        "has_boxes": dataset.has_boxes,
        "synthetic": False,
        "settings": asdict(settings),
    }
    write_json(folder / "study.json", record | about)


class Store:
    def __init__(self, name: str) -> None:
        self.name, self.folder = name, folder_of(name)
        self._identity = self._read_identity()
        self._check_readable()
        self.log = EditLog(self.folder / "edits", self)
        self.dataset_after = lru_cache(maxsize=4)(self._dataset_after)
        self.labels_after = lru_cache(maxsize=4)(self._labels_after)
        self._tables_read: int | None = None

    def __reduce__(self) -> tuple[type[Store], tuple[str]]:
        """Another process opens it for itself."""
        return type(self), (self.name,)

    @property
    def record(self) -> dict[str, Any]:
        self.check_identity()
        with explaining_damage(path := self.folder / "study.json"):
            return dict(read_json(path))

    def amend(self, **changes: Any) -> None:
        """Change the record. The caller must not be `locked`."""
        with self.locked():
            write_json(self.folder / "study.json", self.record | changes)

    def check_identity(self) -> None:
        """Raise if the study was deleted or renamed after this object opened it."""
        if not mode.is_visible(self.name) or not (self.folder / "study.json").exists():
            others = ", ".join(study_names()) or "none yet"
            raise InputError(f'There is no study "{self.name}". Studies: {others}.')
        if self._read_identity() != self._identity:
            raise InputError(
                f'The study "{self.name}" was deleted or renamed after it was opened, and another '
                "study now has its name. Open it again."
            )

    def check_changeable(self) -> None:
        """Since it was opened, it may have been deleted, renamed or taken to a newer format."""
        mode.refuse_change()
        self._check_readable()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """For a short write, also during a run: block edits, renaming and deleting."""
        mode.refuse_change()
        with lock_studies():
            self.check_changeable()
            self._refresh_tables()
            yield

    @contextmanager
    def working(self, progress: Progress) -> Iterator[None]:
        """Be alone in running the study or changing its tables, and find it in order."""
        run_lock = self.folder / "run.lock"
        with ExitStack() as stack:
            while True:
                # Renaming and deleting test `run_lock` under the same outer lock.
                with self.locked():
                    if not is_held(run_lock):
                        stack.enter_context(holding(run_lock))
                        break
                time.sleep(_LOCK_POLL_SECONDS)
                progress("Waiting for another run of this study", 0, 1)
            self._recover()
            self._refresh_tables()
            set_cache_owner(self.folder)
            with using_cache():
                yield

    def prepare_edit(self, number: int, format_version: int) -> None:
        """Ready the study for log entry `number`, of `format_version`. The caller is `locked`."""
        # A run that learnt from a lost edit would pass for current once its number is reused.
        self.log.changes([used for run in self.runs for used in run.edits if used >= number])
        if (record := self.record)["format_version"] < format_version:
            write_json(self.folder / "study.json", record | {"format_version": format_version})

    @property
    def tables(self) -> Path:
        """The folder of the imported labels."""
        usual, former = self.folder / "dataset", self.folder / FORMER_TABLES
        return former if former.exists() and not usual.exists() else usual

    def forget_tables(self) -> None:
        """Read them afresh when they are next needed."""
        for name in ("imported", "pinned"):
            vars(self).pop(name, None)
        self._tables_read = None
        self.dataset_after.cache_clear()
        self.labels_after.cache_clear()

    def record_tables(self) -> None:
        """Bring the record in line with tables that have changed. The caller is `working`."""
        self.forget_tables()
        record, counts = self.record, self.imported.counts
        # Added labels can hold what version 1 would misread, such as a wildcard attribute.
        version = record["format_version"] if counts == record["counts"] else FORMAT_VERSION
        self.amend(counts=counts, imported=self.imported.digest, format_version=version)

    def _refresh_tables(self) -> None:
        """Discard the cached tables if another process has replaced them."""
        with suppress(FileNotFoundError):  # Another process is between its two renames.
            if self._tables_read not in (None, self.tables.stat().st_mtime_ns):
                self.forget_tables()

    def _read_identity(self) -> str | None:
        """Return None for a study that was created before identities were stored."""
        with explaining_damage(path := self.folder / IDENTITY_FILE):
            try:
                return str(read_json(path))
            except FileNotFoundError, NotADirectoryError:
                return None

    def _check_readable(self) -> None:
        with explaining_damage(self.folder / "study.json"):
            version = int(self.record["format_version"])
        if version > FORMAT_VERSION:
            raise InputError(
                f'The study "{self.name}" has format version {version}, and this release reads up '
                f"to {FORMAT_VERSION}. Upgrade Composite Explorer to open it."
            )

    def _recover(self) -> None:
        """Clear up after processes that were killed."""
        former = self.folder / FORMER_TABLES
        if self.tables == former:
            rename(former, self.folder / "dataset")
        elif former.exists():
            discard(former)
        inner = [folder for folder in self.folder.glob("[!.]*/") if folder.name != "photos"]
        for folder in (self.folder.parent, self.folder, *inner):
            sweep(folder)

    @property
    def settings(self) -> Settings:
        return Settings(**self.record["settings"])

    def save_settings(self, settings: Settings) -> None:
        self.amend(settings=asdict(settings))

    @property
    def edits(self) -> tuple[int, ...]:
        """The numbers of the edits that make today's labels. Tags and notes are not among them."""
        return tuple(edit.number for edit in self.log.active if edit.changes_labels)

    @property
    def dataset(self) -> Dataset:
        """Today's labels: as imported, with the edits."""
        return self.dataset_after(self.edits)

    @cached_property
    def imported(self) -> Dataset:
        self.check_identity()
        with explaining_damage(self.tables):
            self._tables_read = self.tables.stat().st_mtime_ns
        return self._read_dataset(self.tables)

    @cached_property
    def pinned(self) -> Dataset:
        """The labels that proposals are learnt from: a snapshot if there is one, or as imported."""
        folder = self.folder / "pinned"
        return self._read_dataset(folder) if folder.exists() else self.imported

    def _dataset_after(self, edits: tuple[int, ...]) -> Dataset:
        from composite_core.study.editing.applying import apply_changes

        return apply_changes(self.imported, self.log.changes(edits)) if edits else self.imported

    def _labels_after(self, edits: tuple[int, ...]) -> Labels:
        from composite_core.datasets.labels import Labels

        return Labels(self.dataset_after(edits))

    def _read_dataset(self, folder: Path) -> Dataset:
        from composite_core.datasets.tables import Dataset

        with explaining_damage(folder):
            dataset = Dataset.load(folder)
        paths = [str(self.folder / path) for path in dataset.images["path"]]
        return replace(dataset, images=dataset.images.assign(path=paths))

    @property
    def runs(self) -> list[Run]:
        """Every finished run, oldest first."""
        self.check_identity()
        found = (Run(path.parent) for path in self.folder.glob("runs/[0-9]*/run.json"))
        return sorted(found, key=lambda run: run.number)

    @property
    def current_run(self) -> Run | None:
        """The latest run with the study's own settings, and with today's labels if there is one.

        Runs with other settings are experiments.
        """
        settings, edits = self.settings, self.edits
        own = [run for run in self.runs if run.settings == settings]
        return max(own, key=lambda run: (run.edits == edits, run.number), default=None)

    def stale(self, run: Run, edits: tuple[int, ...] | None = None) -> dict[str, set[str]]:
        """By task, the run's composites that today's labels, or these edits, would change."""
        from composite_core.study.editing.staleness import affected

        edits = self.edits if edits is None else edits
        if run.edits == edits:
            return {name: set() for name in run.tasks}
        before, after = self.labels_after(run.edits), self.labels_after(edits)
        return {
            results.task.name: affected(before, after, results.task, results.composites.index)
            for results in map(run.results, run.tasks)
        }

    def caveat(self, run: Run) -> str:
        """Why the run's results are not those of today's study, or nothing. It reads no table."""
        today, then = (record.get("imported") for record in (self.record, run.record))
        if today and then and today != then:
            change = "Photos were added or changed"
        elif run.edits != self.edits:
            change = "Labels were edited"
        else:
            return ""
        return f'{change} since run {run.number}. To catch up: composites run "{self.name}"'

    def find_run(self, number: int | None = None) -> Run:
        """The run of that number, or the current one."""
        if number is None:
            found = self.current_run
            missing = (
                f'"{self.name}" has no results yet. Run it first: composites run "{self.name}"'
            )
        else:
            found = next((run for run in self.runs if run.number == number), None)
            missing = f'"{self.name}" has no run {number}.'
        if found is None:
            raise InputError(missing)
        return found

    def results(self, task: str | None = None, run: int | None = None) -> Results:
        return self.find_run(run).results(task)
