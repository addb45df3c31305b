"""Photos that were moved or changed after they were imported. A photo is known by its contents."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from composite_core.datasets.folders import files_under
from composite_core.datasets.images import PHOTO_SUFFIXES, file_digest, inspect_photo
from composite_core.errors import InputError
from composite_core.parallel import in_threads
from composite_core.progress import Progress, silent, track
from composite_core.storage import cache
from composite_core.storage.atomic import writing
from composite_core.study.packs.layout import Pack
from composite_core.study.store import Store, stored_path

_GLANCED_AT = 20
_ABSENT = (-1, -1, -1)


@dataclass(frozen=True)
class Survey:
    """The rows of the images whose file is not there, and of those whose file is another now."""

    missing: pd.DataFrame
    changed: pd.DataFrame

    @property
    def lost(self) -> pd.DataFrame:
        return pd.concat([self.missing, self.changed])

    @property
    def sentences(self) -> list[str]:
        states = {"missing": self.missing, "not as imported": self.changed}
        return [
            f"{len(rows):,} photos are {state}, such as {rows['path'].iloc[0]}."
            if len(rows) > 1
            else f"The photo {rows['path'].iloc[0]} is {state}."
            for state, rows in states.items()
            if len(rows)
        ]


@dataclass(frozen=True)
class Relinked:
    """How many photos were found again or accepted, and the paths of those still lost."""

    found: int
    accepted: int
    missing: list[str]
    changed: list[str]

    @property
    def sentence(self) -> str:
        counts = {
            "found again": self.found,
            "accepted as changed": self.accepted,
            "still missing": len(self.missing),
            "still not as imported": len(self.changed),
        }
        parts = [f"{count:,} {what}" for what, count in counts.items() if count]
        return f"Photos: {', '.join(parts)}." if parts else "Every photo is where it was."


def seem_moved(study: Store) -> bool:
    """From a glance at a few photos, which any page can afford."""
    images = study.imported.images
    some = _with_photos(study, images.iloc[:: len(images) // _GLANCED_AT + 1])
    return _ABSENT in map(_stamp, _expected(study, some)["path"])


def troubles(study: Store) -> Survey:
    """A survey, less the photos that a pack never held."""
    found = survey(study)
    return Survey(_expected(study, found.missing), found.changed)


def survey(study: Store, progress: Progress = silent) -> Survey:
    """Reads only the files whose size or times differ from when they were last found right."""
    images = _with_photos(study, study.imported.images)
    paths, digests = (images[name].to_numpy(object) for name in ("path", "digest"))
    stamps = np.array([*map(_stamp, paths)], np.int64).reshape(-1, len(_ABSENT))
    key = cache.digest(paths, digests)
    missing = (stamps == _ABSENT).all(axis=1)
    known = (cache.load("checks", key) or {}).get("stamps", np.array(_ABSENT))
    doubted = (stamps != known).any(axis=1) & ~missing
    changed = np.zeros(len(images), bool)
    if doubted.any():
        changed[doubted] = np.array([*_digests(paths[doubted], progress)]) != digests[doubted]
        cache.save("checks", key, {"stamps": np.where(changed[:, None], _ABSENT, stamps)})
    return Survey(images[missing], images[changed])


def refuse_changed(study: Store, progress: Progress = silent) -> None:
    """The cache would answer for the photo that was. For one that is only missing, it is right."""
    if len((found := survey(study, progress)).changed):
        raise InputError(
            f"{found.sentences[-1]} Put that right on the Data page, or point to the originals "
            f'with: composites relink "{study.name}" FOLDER. If the labels still fit, keep what is '
            f'there with: composites relink "{study.name}" --accept-changed'
        )


def relink(
    study: Store,
    folder: Path | str | None = None,
    accept_changed: bool = False,
    progress: Progress = silent,
) -> Relinked:
    """Look under `folder`, by contents and under any name, for photos that are missing or changed.

    With `accept_changed`, a changed file that is not found there stands for its photo from now on,
    if it has the same width and height: otherwise the boxes would not fit it.
    """
    with study.working(progress):
        before = survey(study, progress)
        paths = {} if folder is None else _search(Path(folder), before.lost, progress)
        changed = before.changed[~before.changed["id"].isin(paths)]
        digests = dict(_acceptable(changed, progress)) if accept_changed else {}
        if paths or digests:
            paths = {image: stored_path(study.folder, path) for image, path in paths.items()}
            # The study's own tables go last: until then, a repeat finds the same photos lost.
            for tables in (study.folder / "pinned", study.tables):
                if tables.exists():
                    _amend_images(tables / "images.parquet", path=paths, digest=digests)
        study.record_tables()
    left = (rows[~rows["id"].isin(paths | digests)] for rows in (before.missing, changed))
    return Relinked(len(paths), len(digests), *(rows["path"].tolist() for rows in left))


def _search(folder: Path, lost: pd.DataFrame, progress: Progress) -> dict[str, str]:
    """Each found photo's path, by image id. Files that kept their names are read first."""
    if not (folder := folder.expanduser().resolve()).is_dir():
        raise InputError(f"{folder} is not a folder. Give the one that holds the photos now.")
    names = {Path(path).name for path in lost["path"]}
    files = [path for path in files_under(folder) if path.suffix.lower() in {"", *PHOTO_SUFFIXES}]
    files.sort(key=lambda path: path.name not in names)
    wanted = set(lost["digest"])
    found: dict[str, str] = {}
    for path, digest in zip(files, _digests(files, progress), strict=True):
        if digest in wanted:
            found.setdefault(digest, str(path))
        if len(found) == len(wanted):
            break
    return {row.id: found[row.digest] for row in lost.itertuples() if row.digest in found}


def _acceptable(changed: pd.DataFrame, progress: Progress) -> Iterator[tuple[str, str]]:
    for row in track([*changed.itertuples()], "Reading changed photos", progress):
        with suppress(InputError):
            photo = inspect_photo(Path(row.path))
            if (photo.width, photo.height) == (row.width, row.height):
                yield row.id, photo.digest


def _amend_images(file: Path, **columns: Mapping[str, str]) -> None:
    images = pd.read_parquet(file)
    for name, values in columns.items():
        images[name] = images["id"].map(values).astype("str").fillna(images[name])
    with writing(file) as scratch:
        images.to_parquet(scratch, index=False)


def _with_photos(study: Store, images: pd.DataFrame) -> pd.DataFrame:
    """Not the ready-made demo's scenes: each platform draws them with other bytes."""
    if (pack := Pack.of(study.folder)) and pack.ready_made:
        images = images[~images["path"].str.startswith(str(study.folder / "photos" / "scene_"))]
    return images[images["digest"] != ""]


def _expected(study: Store, images: pd.DataFrame) -> pd.DataFrame:
    """A pack names its photos in the study's folder, and need not hold them."""
    inside = images["path"].str.startswith(str(study.folder / "photos"))
    return images[~inside] if Pack.of(study.folder) else images


def _stamp(path: str) -> tuple[int, int, int]:
    with suppress(OSError):
        status = Path(path).stat()
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return _ABSENT


def _digests(paths: Sequence[Path], progress: Progress) -> Iterator[str]:
    """Blank for a file that cannot be read."""

    def digest(path: Path) -> str:
        with suppress(OSError):
            return file_digest(path) if Path(path).is_file() else ""
        return ""

    steps = track(paths, "Checking photos", progress)
    return (found for _, found in zip(steps, in_threads(digest, paths), strict=True))
