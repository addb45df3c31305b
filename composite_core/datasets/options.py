"""What a user can say about their labels."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from composite_core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

MISSING = ("no", "unknown")


@dataclass(frozen=True)
class ImportOptions:
    """Everything here is optional: left out, it is recognized from the files."""

    images: Path | None = None
    """The folder that holds the photos."""
    format: str | None = None
    image_column: str | None = None
    object_column: str | None = None
    attribute_columns: tuple[str, ...] = ()
    group_column: str | None = None
    """Images that share a value here (a product, a video) stay in one split and one fold."""
    relations: Path | None = None
    """A second table, with the columns subject, predicate and object."""
    aliases: Path | None = None
    """A table with the columns word and alias. Each alias is read as its word."""
    families: Path | None = None
    """A table with the columns word and family. Only another word of its family denies a word."""
    parents: Path | None = None
    """A table with the columns word and parent. A man is then a person too."""
    features: Path | pd.DataFrame | None = None
    """The user's own feature vectors, by id. With them, photos are optional."""
    merge: tuple[tuple[str, str], ...] = ()
    """Pairs of a synonym and its word. "object:glass" is a word of only that kind."""
    drop: tuple[str, ...] = ()
    min_count: int = 1
    """Words with fewer examples are dropped."""
    missing: str | None = None
    """With "no", a family's blank is a no. With "unknown", a bare region is unknown."""
    near_duplicates: bool | None = None
    """None searches pixels and the user's features. True adds the backbone; False searches none."""

    def __post_init__(self) -> None:
        if self.missing not in (None, *MISSING):
            raise InputError(f'A missing attribute cannot be "{self.missing}". Say no or unknown.')
        if self.min_count < 1:
            raise InputError(f"The minimum count cannot be {self.min_count}. Give 1 or more.")

    @property
    def side_files(self) -> list[Path]:
        """The files that are given for something else than labels."""
        given = self.relations, self.aliases, self.families, self.parents, self.features
        return [Path(path).resolve() for path in given if isinstance(path, str | Path)]
