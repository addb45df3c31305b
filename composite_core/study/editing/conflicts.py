"""What an edit does when it would overwrite a label other than the one that it is about."""

from collections.abc import Sequence
from typing import Literal

from composite_core.errors import InputError

OnConflict = Literal["raise", "replace", "keep"]


class LabelConflictError(InputError):
    """The edit was not made. Each of `conflicts` is a clause such as 'remove "blue" (2)'."""

    def __init__(self, conflicts: Sequence[str]) -> None:
        super().__init__(conflicts)
        self.conflicts = tuple(conflicts)

    def __str__(self) -> str:
        return (
            f"Nothing was changed, because this edit would {'; '.join(self.conflicts)}. "
            'Pass on_conflict="replace" to agree, or on_conflict="keep" to keep those labels.'
        )
