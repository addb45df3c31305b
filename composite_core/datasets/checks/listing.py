"""From a name in a label file to a file in the photos' folder."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from composite_core.datasets.folders import files_under
from composite_core.datasets.formats.format import SPLIT_WORDS
from composite_core.datasets.images import PHOTO_SUFFIXES

Parts = tuple[str, ...]


def split_name(name: str) -> tuple[Parts, str]:
    """The folders and stem of a name from any system, in one spelling, and its photo extension."""
    name = unicodedata.normalize("NFKC", name).casefold().strip()
    stem, dot, extension = name.rpartition(".")
    suffix = dot + extension if dot + extension in PHOTO_SUFFIXES else ""
    parts = re.split(r"[\\/]", stem if suffix else name)
    return tuple(part for part in parts if part not in ("", ".")), suffix


class PhotoListing:
    """Only files listed under the folder can match, so no name reaches outside it."""

    def __init__(self, folder: Path, names: Iterable[str]) -> None:
        self._folder = folder
        self._stems = Counter(parts[-1:] for parts, _ in set(map(split_name, names)))
        self._ending: dict[Parts, list[Path]] = defaultdict(list)
        self.photo_paths: list[Path] = []
        for path in files_under(folder):
            parts, suffix = split_name("/".join(self._below(path)))
            if suffix:
                self.photo_paths.append(path)
            if suffix or not path.suffix:
                for start in range(len(parts)):
                    self._ending[parts[start:]].append(path)

    def find(self, name: str, source: Path, split: str) -> list[Path]:
        """The best files whose path ends with the name, or else is the end of the name.

        A name that shares its stem with another must keep its extension and its nearest folder.
        Otherwise a missing photo would take its namesake's file.
        """
        parts, suffix = split_name(name)
        alone = self._stems[parts[-1:]] <= 1
        beside, _ = split_name("/".join([*self._source_parts(source)[:-1], name]))
        paths = (
            self._ending.get(beside)
            or self._ending.get(parts)
            or self._without_leading_folders(parts, alone)
        )
        same_suffix = [path for path in paths if path.suffix.lower() == suffix]
        paths = same_suffix if same_suffix or (suffix and not alone) else paths
        return self._nearest(paths, name, source, split) if len(paths) > 1 else paths

    def _without_leading_folders(self, parts: Parts, alone: bool) -> list[Path]:
        for tail in (parts[start:] for start in range(1, len(parts))):
            paths = [
                path for path in self._ending.get(tail, []) if len(self._below(path)) == len(tail)
            ]
            if paths and (alone or len(tail) > 1 or self._folder.name.casefold() == parts[-2]):
                return paths
        return []

    def _nearest(self, paths: list[Path], name: str, source: Path, split: str) -> list[Path]:
        """Namesakes in train/ and test/ are told apart by the label file's path and the split."""
        near = _words([*self._source_parts(source), split])
        ranks = [
            (
                len(near & _words(self._below(path.parent))),
                len(self._below(path)) == len(split_name(name)[0]),
                path.name == name.rpartition("/")[2],
            )
            for path in paths
        ]
        top = max(ranks)
        return [path for path, rank in zip(paths, ranks, strict=True) if rank == top]

    def _source_parts(self, source: Path) -> Parts:
        return self._below(source) if source.is_relative_to(self._folder) else (source.name,)

    def _below(self, path: Path) -> Parts:
        return path.parts[len(self._folder.parts) :]


def _words(parts: Iterable[str]) -> set[str]:
    """Return the words in `parts`, and the standard name of each split among them."""
    words = set(re.findall(r"[^\W_]+", " ".join(parts).casefold()))
    return words | {SPLIT_WORDS[word] for word in words & SPLIT_WORDS.keys()}
