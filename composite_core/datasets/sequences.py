"""Groups of video frames: whole tracks where possible, and otherwise contiguous blocks."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from composite_core.arrays import Ints
from composite_core.datasets.components import merge_by_key
from composite_core.datasets.draft import Draft, Notice

ROBOFLOW_NAME = r"([^/\\]+?)\.rf\.[0-9a-zA-Z]{8,}[^/\\]*$"
"""Captures NAME in NAME.rf.HASH.jpg, which Roboflow calls each augmented copy of a photo."""
MAX_GROUP_FRACTION = 0.25
"""A larger group exceeds a fold."""
_MIN_BLOCK_COUNT = 8
_MAX_BLOCK_FRAMES = 200
_MIN_CONTIGUOUS_SPLIT_FRAMES = 5
_FRAME_NAME = re.compile(
    r"^(.*(?<![a-z])(?:frames?|mp4|mov|avi|mkv|webm)[ _./\\-]*)(\d{1,9})(?:[._][a-z]{3,4})?$",
    re.IGNORECASE | re.ASCII,
)


def group_video_frames(draft: Draft, total_image_count: int) -> Ints:
    """Return a component number per row of `draft.images`. Given groups take precedence.

    `total_image_count` includes the images of the study that the draft is added to.
    """
    images = draft.images.reset_index(drop=True)
    is_ungrouped = (images["group"] == "").to_numpy()
    rows = draft.images.index.get_indexer(draft.regions["image"])
    tracks = draft.regions["track"].set_axis(rows)
    tracks = tracks[(tracks != "") & is_ungrouped[rows]]
    max_size = max(1, int(MAX_GROUP_FRACTION * total_image_count))

    track_components = merge_by_key(np.arange(len(images)), tracks)
    is_oversized = np.bincount(track_components)[track_components] > max_size
    components = merge_by_key(np.arange(len(images)), tracks[~is_oversized[tracks.index]])
    frames = _find_frames(images)
    # Where tracks chain unnumbered images, the order in the label file is that of the video.
    is_unnumbered = is_oversized & frames["sequence"].isna()
    frames.loc[is_unnumbered, "sequence"] = images["source"]
    frames.loc[is_unnumbered, "frame"] = images.index[is_unnumbered]

    block_size = int(np.clip(total_image_count // _MIN_BLOCK_COUNT, 1, _MAX_BLOCK_FRAMES))
    blocks = np.full(len(images), np.nan)
    ordered = frames[is_ungrouped].dropna().sort_values("frame", kind="stable")
    for _, video in ordered.groupby("sequence"):
        for run in _split_at_given_boundaries(video.index.to_numpy(), images["source_split"]):
            crossing_counts = _count_crossing_tracks(run, tracks)
            for block in _cut_into_blocks(crossing_counts, block_size, max_size):
                blocks[run[block]] = run[block.start]
    components = merge_by_key(components, pd.Series(blocks))
    sizes = np.bincount(components)
    if (sizes > 1).any():
        why = (
            f"{sizes[sizes > 1].sum():,} photos are video frames. They are split as "
            f"{(sizes > 1).sum():,} groups of consecutive frames or whole tracks."
        )
        draft.changed.append(Notice("video frames", why))
    return components


def _find_frames(images: pd.DataFrame) -> pd.DataFrame:
    """Return each image's `sequence` and `frame`, as the labels state or its name implies."""
    paths = images["path"].mask(images["path"] == "", images["source"] + "/" + images["file"])
    # Roboflow spreads a video's frames over the directories of its splits.
    names = paths.str.extract(ROBOFLOW_NAME, expand=False).fillna(paths)
    parsed = names.str.extract(_FRAME_NAME)
    is_stated = (images["sequence"] != "") & images["frame"].notna()
    return pd.DataFrame(
        {
            "sequence": images["sequence"].where(is_stated, parsed[0]),
            "frame": images["frame"].where(is_stated, parsed[1].astype(float)),
        }
    )


def _split_at_given_boundaries(rows: Ints, source_splits: pd.Series) -> list[Ints]:
    """Cut a video's ordered `rows` where the given split changes, unless it interleaves frames."""
    splits = source_splits.iloc[rows].to_numpy()
    runs = np.split(rows, np.flatnonzero(splits[1:] != splits[:-1]) + 1)
    median_length = np.median([len(run) for run in runs])
    is_interleaved = len(runs) > 3 and median_length < _MIN_CONTIGUOUS_SPLIT_FRAMES
    return [rows] if is_interleaved else runs


def _count_crossing_tracks(rows: Ints, tracks: pd.Series) -> Ints:
    """For each of the ordered `rows`, count the tracks that a cut just before it would divide."""
    positions = pd.Index(rows).get_indexer(tracks.index)
    is_inside = positions >= 0
    spans = pd.Series(positions[is_inside]).groupby(tracks[is_inside].to_numpy())
    starts, ends = (
        np.bincount(limit.to_numpy(np.int64) + 1, minlength=len(rows) + 1)
        for limit in (spans.min(), spans.max())
    )
    return np.cumsum(starts - ends)[:-1]


def _cut_into_blocks(crossing_counts: Ints, block_size: int, max_size: int) -> Iterator[slice]:
    """Bisect down to `block_size` frames. A track is divided only to get below `max_size`."""
    pending = [(0, len(crossing_counts))]
    while pending:
        start, stop = pending.pop()
        length = stop - start
        cuts = np.arange(start + 1, stop)
        distances = np.abs(cuts - (start + stop) / 2)
        is_allowed = crossing_counts[cuts] == 0
        if length > max_size and not is_allowed.any():
            is_allowed = distances <= length / 4
        if length <= block_size or not is_allowed.any():
            yield slice(start, stop)
            continue
        cuts, distances = cuts[is_allowed], distances[is_allowed]
        cut = int(cuts[np.lexsort((distances, crossing_counts[cuts]))[0]])
        pending += [(start, cut), (cut, stop)]
