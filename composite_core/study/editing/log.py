"""The log of edits. Each is one file, edits/NUMBER.json, written once.

An undo is one more entry, and a redo is an entry that undoes an undo. edits/count has the number of
entries, so that the loss of the newest one is detected too.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Protocol

from composite_core.errors import InputError, StorageError
from composite_core.storage.atomic import read_json, write_json
from composite_core.storage.failures import explaining_damage

Field = Literal[
    "box", "object", "ignore", "ignore_crop", "attribute", "relation", "confirmed", "tag", "note"
]
MARKS = ("confirmed", "tag", "note")
"""The fields that change no label."""
_ENTRY_NAME = re.compile(r"[1-9][0-9]*\.json")


@dataclass(frozen=True)
class Change:
    """Sets one field of an item. An item is a region's id, but a mark's can be any found box.

    field       word         value                other
    box         its object                        the photo's id; `box` has the corners
    object      the name
    ignore                   blank, or no to include the region again
    ignore_crop composite    yes or no            for a found box, the photo's id and `box`
    attribute   the word     yes, no or unknown
    relation    predicate    yes or no            the id of the relation's object
    confirmed   composite
    tag         the tag
    note                     the text
    """

    field: Field
    item: str
    word: str = ""
    value: str = ""
    other: str = ""
    box: Sequence[float] = ()

    @property
    def format_version(self) -> int:
        """The first study format that can hold this change."""
        return (
            2 if self.field == "ignore_crop" or (self.field, self.value) == ("ignore", "no") else 1
        )


@dataclass(frozen=True)
class Edit:
    number: int
    created: str
    summary: str
    changes: tuple[Change, ...] = ()
    undoes: int | None = None

    @property
    def changes_labels(self) -> bool:
        return any(change.field not in MARKS for change in self.changes)


class LogOwner(Protocol):
    """The study that a log belongs to. See `Store`."""

    def check_identity(self) -> None: ...

    def locked(self) -> AbstractContextManager[None]: ...

    def prepare_edit(self, number: int, format_version: int) -> None: ...


class EditLog:
    """Any number of threads and processes can read it and add to it.

    Without an `owner` it is read-only.
    """

    def __init__(self, folder: Path, owner: LogOwner | None = None) -> None:
        self.folder, self._owner = folder, owner
        self._read: tuple[Edit, ...] = ()

    @property
    def entries(self) -> tuple[Edit, ...]:
        """Everything ever written, oldest first, as it is on disk now. Raises if one is missing."""
        if self._owner:
            self._owner.check_identity()
        entries = self._read
        numbers = range(len(entries) + 1, self._count_entries(len(entries)) + 1)
        self._read = entries = entries + tuple(map(_read_edit, map(self._path, numbers)))
        return entries

    @property
    def active(self) -> list[Edit]:
        """The edits that have not been undone."""
        return [edit for edit in self._list_effective_entries() if edit.changes]

    @property
    def redoable(self) -> Edit | None:
        """The edit that `redo` would restore: the last one undone, unless a new edit followed."""
        undo = self._find_redoable_undo()
        return self.entries[undo.undoes - 1] if undo and undo.undoes else None

    def changes(self, numbers: Sequence[int]) -> list[Change]:
        entries = self.entries
        if missing := [number for number in numbers if number > len(entries)]:
            raise self._missing_entry_error(missing[0])
        return [change for number in numbers for change in entries[number - 1].changes]

    def add(self, plan: Callable[[], tuple[str, Sequence[Change]]]) -> Edit:
        """`plan` gives a summary and the changes. It runs under the lock, so it sees every edit."""
        with self._lock():
            summary, changes = plan()
            version = max((change.format_version for change in changes), default=1)
            return self._write(summary, tuple(changes), format_version=version)

    def undo(self, number: int | None = None) -> Edit:
        """Take back one edit; by default, the latest."""
        with self._lock():
            active = {edit.number: edit for edit in self.active}
            edit = active.get(max(active, default=0) if number is None else number)
            if edit is None:
                raise InputError("There is no such edit to undo. It may be undone already.")
            _check_no_dependents(edit, [one for one in active.values() if one.number > edit.number])
            return self._write(f"Undid edit {edit.number}: {edit.summary}", undoes=edit.number)

    def redo(self, number: int | None = None) -> Edit:
        """Restore the edit that was undone last. If `number` is given, it must be that edit's."""
        with self._lock():
            undo, edit = self._find_redoable_undo(), self.redoable
            if undo is None or edit is None or number not in (None, edit.number):
                raise InputError(
                    "There is no such edit to redo. Only the last undo can be reversed, "
                    "and only until the next edit."
                )
            summary = f"Redid edit {edit.number}: {edit.summary}"
            return self._write(summary, undoes=undo.number, format_version=2)

    def _list_effective_entries(self) -> list[Edit]:
        """Return the entries, oldest first, that no effective later entry undoes."""
        effective, undone_numbers = [], set()
        for entry in reversed(self.entries):
            if entry.number not in undone_numbers:
                effective.append(entry)
                undone_numbers.add(entry.undoes)
        return effective[::-1]

    def _find_redoable_undo(self) -> Edit | None:
        undos: list[Edit] = []
        for entry in self.entries:
            if entry.undoes is None:
                undos.clear()
            elif undos and entry.undoes == undos[-1].number:
                undos.pop()
            else:
                undos.append(entry)
        return undos[-1] if undos else None

    def _count_entries(self, minimum: int) -> int:
        """Return the highest entry number, after checking that every entry up to it exists."""
        count, numbers = minimum, set()
        with explaining_damage(self.folder / "count"), suppress(FileNotFoundError):
            count = max(count, int(read_json(self.folder / "count")))
        with explaining_damage(self.folder), suppress(FileNotFoundError):
            names = filter(_ENTRY_NAME.fullmatch, (path.name for path in self.folder.iterdir()))
            numbers = {int(name.removesuffix(".json")) for name in names}
        count = max([count, *numbers])
        for number in range(1, count + 1):
            # A listing can omit a file that another process writes meanwhile.
            if number not in numbers and not self._path(number).exists():
                raise self._missing_entry_error(number)
        return count

    def _missing_entry_error(self, number: int) -> InputError:
        return InputError(f"{self._path(number)} is missing. Restore it from a backup.")

    def _write(
        self,
        summary: str,
        changes: tuple[Change, ...] = (),
        undoes: int | None = None,
        format_version: int = 1,
    ) -> Edit:
        assert self._owner
        edit = Edit(len(self.entries) + 1, now(), summary, changes, undoes)
        self._owner.prepare_edit(edit.number, format_version)
        write_json(self._path(edit.number), asdict(edit))
        with suppress(StorageError):  # The edit is stored, and `count` is only a lower bound.
            write_json(self.folder / "count", edit.number)
        return edit

    def _lock(self) -> AbstractContextManager[None]:
        assert self._owner
        return self._owner.locked()

    def _path(self, number: int) -> Path:
        return self.folder / f"{number}.json"


def _check_no_dependents(edit: Edit, later_edits: Sequence[Edit]) -> None:
    """Raise if undoing `edit` would leave one of `later_edits` without its box, or half applied."""
    added_regions = {change.item for change in edit.changes if change.field == "box"}
    attributes = _group_attributes(edit)
    for later in reversed(later_edits):
        used_regions = {name for change in later.changes for name in (change.item, change.other)}
        if added_regions & used_regions:
            reason = f"uses a box that edit {edit.number} added"
        elif any(
            words & attributes[region] and attributes[region] - words
            for region, words in _group_attributes(later).items()
        ):
            # After blue to red and red to green, undoing the first would give blue and green.
            reason = f"builds on attributes that edit {edit.number} set"
        else:
            continue
        raise InputError(f"Edit {later.number} {reason}. Undo edit {later.number} first.")


def _group_attributes(edit: Edit) -> defaultdict[str, set[str]]:
    """Return the attributes that `edit` sets, by region id."""
    attributes = defaultdict(set)
    for change in edit.changes:
        if change.field == "attribute":
            attributes[change.item].add(change.word)
    return attributes


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _read_edit(path: Path) -> Edit:
    with explaining_damage(path):
        stored = read_json(path)
        return Edit(**stored | {"changes": tuple(Change(**one) for one in stored["changes"])})
