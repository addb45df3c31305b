"""Giving each image its photo, and skipping those whose photo cannot be read."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from composite_core.datasets.checks.listing import PhotoListing, split_name
from composite_core.datasets.draft import Draft, Notice, format_names
from composite_core.datasets.images import Photo, inspect_photo
from composite_core.datasets.provenance import compute_source_names
from composite_core.errors import InputError
from composite_core.progress import Progress, track

_THREADS = 4
_BLANK_SIDE = 100


def attach_photos(
    draft: Draft, folder: Path | None, dry_run: bool, optional: bool, progress: Progress
) -> None:
    """Add `path`, `digest`, `orientation`, `photo_width` and `photo_height` to the images.

    Where photos are `optional`, an image without one stays, with a blank path and digest.
    """
    if folder and not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the photos' folder with --images.")
    if draft.images.empty:
        first = "".join(f" {notice.where}: {notice.why}" for notice in draft.skipped[:1])
        raise InputError(f"The labels name no photo. Is the file complete?{first}")
    listing = PhotoListing(folder, draft.images["file"]) if folder else None
    matches = _matches(draft.images, listing) if listing else []
    if folder is None or listing is None or not any(matches):
        if optional:
            draft.changed.append(Notice("photos", "None was found, so pages show names instead."))
            draft.images = draft.images.join(_blanks(draft))
        else:
            _without_photos(draft, folder, dry_run)
        return
    photos = _inspect_all(list({paths[0] for paths in matches if len(paths) == 1}), progress)
    found, why = {}, {}
    for (row, file), paths in zip(draft.images["file"].items(), matches, strict=True):
        photo = photos[paths[0]] if len(paths) == 1 else _no_match(paths, folder)
        if isinstance(photo, str):
            why[row] = photo
            continue
        found[row] = (str(paths[0]), photo.digest, photo.orientation, photo.width, photo.height)
        if split_name(file)[1] not in ("", paths[0].suffix.lower()):
            draft.changed.append(Notice(file, f"Read from {paths[0].name}."))
    columns = ["path", "digest", "orientation", "photo_width", "photo_height"]
    table = pd.DataFrame(found.values(), list(found), columns)
    if optional:
        files = draft.images["file"]
        draft.changed += [Notice(files[row], f"Kept without a photo. {why[row]}") for row in why]
        table = pd.concat([table, _blanks(draft).loc[list(why)]])
    else:
        draft.skip_images(pd.Series(why, dtype="str"))
    draft.images = draft.images.join(table)
    draft.images["source_name"] = compute_source_names(draft.images, folder)
    matched_paths = set(chain.from_iterable(matches))
    if unlabelled_paths := [path for path in listing.photo_paths if path not in matched_paths]:
        names = [path.relative_to(folder).as_posix() for path in unlabelled_paths]
        message = "Not imported: the labels do not name these photos."
        draft.changed.append(Notice(format_names(names, 3), message))


def _blanks(draft: Draft) -> pd.DataFrame:
    """Stand-ins for photos, of the stated size or else large enough for their boxes."""
    images = draft.images
    reach = np.ceil(draft.regions.groupby("image")[["x2", "y2"]].max()).reindex(images.index)
    sizes = {
        f"photo_{side}": images[side].fillna(reach[end].clip(_BLANK_SIDE, 1e9)).fillna(_BLANK_SIDE)
        for side, end in (("width", "x2"), ("height", "y2"))
    }
    return pd.DataFrame({"path": "", "digest": "", "orientation": 1, **sizes})


def _no_match(paths: list[Path], folder: Path) -> str:
    if paths:
        return f"It could be {paths[0]} or {paths[1]}. Put its folder in the labels."
    return f"The photo is missing from {folder}."


def _without_photos(draft: Draft, folder: Path | None, dry_run: bool) -> None:
    images = draft.images
    problem = (
        f'None of the {len(images):,} photos, such as "{images["file"].iloc[0]}", is in {folder}. '
        "Give their folder with --images."
    )
    sized = (images[["width", "height"]] >= 1).all(axis=1)
    if not dry_run or not sized.any():
        raise InputError(problem)
    draft.changed.append(Notice(str(folder), f"{problem} The labels were checked without them."))
    draft.images = images.join(_blanks(draft))
    draft.skip_images(pd.Series("It has no photo and no stated size.", images.index[~sized]))


def _inspect_all(paths: list[Path], progress: Progress) -> dict[Path, Photo | str]:
    pool = ThreadPoolExecutor(_THREADS)
    try:
        results = pool.map(_inspect, paths)
        return {path: next(results) for path in track(paths, "Checking photos", progress)}
    finally:
        pool.shutdown(cancel_futures=True)


def _inspect(path: Path) -> Photo | str:
    try:
        status = path.stat()
        return _inspected(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except (InputError, OSError) as error:
        return str(error)


@lru_cache(maxsize=100_000)
def _inspected(path: Path, *stamp: int) -> Photo:
    """The Data page repeats its dry run after every choice."""
    return inspect_photo(path)


def _matches(images: pd.DataFrame, listing: PhotoListing) -> list[list[Path]]:
    """For each image, the files that it could be."""
    claims = Counter([*images["file"], *images["or_file"]])
    matches = []
    for image in images.itertuples():
        source = Path(image.source)
        paths = listing.find(image.file, source, image.split)
        if not paths and image.or_file and claims[image.or_file] == 1:
            paths = listing.find(image.or_file, source, image.split)
        matches.append(paths)
    return matches
