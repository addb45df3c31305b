"""Near-duplicate detection from pixels, without a model.

Candidates are nearest neighbours by an 8 x 8 descriptor, under all flips and quarter turns. Each
candidate is then aligned by an affine transform, and verified on its fine detail.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from composite_core.arrays import Floats
from composite_core.datasets.images import read_image
from composite_core.errors import InputError
from composite_core.parallel import in_threads
from composite_core.progress import Progress, silent, track

_THUMBNAIL_SIZE = 48
_CHROMA_SIZE = 16
_DESCRIPTOR_SIZE = 8
_ORIENTATION_COUNT = 8
_CANDIDATE_COUNT = 3
_BLOCK_CELLS = 2**22
_MIN_DESCRIPTOR_CORRELATION = 0.6
_MIN_OVERLAP_FRACTION = 0.5
_FLAT_TONE_COUNT = 4
_MIN_SHADED_FRACTION = 0.08
"""Of pixels outside the commonest tones. Flat shapes on a plain background match too easily."""
_MAX_DETAIL_ERROR = 0.15
_MAX_CHROMA_ERROR = 25
_MIN_DETAIL_FRACTION_TO_IGNORE_CHROMA = 0.7
_ALIGNMENT_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 25, 1e-3)


@dataclass(frozen=True)
class ImageMatch:
    """Two indices into the searched paths, and the correlation of the aligned images' detail."""

    index: int
    earlier_index: int
    correlation: float


@dataclass(frozen=True, slots=True)
class _Thumbnail:
    """Chroma is subsampled, so that 100,000 thumbnails take 300 MB."""

    luma: NDArray[np.uint8]
    chroma: NDArray[np.uint8]

    def to_pixels(self) -> Floats:
        """Return (_THUMBNAIL_SIZE, _THUMBNAIL_SIZE, 3) YCbCr values."""
        return np.dstack([self.luma, cv2.resize(self.chroma, self.luma.shape)]).astype(np.float32)


def find_image_matches(
    paths: list[str], first_query_index: int = 0, progress: Progress = silent
) -> list[ImageMatch]:
    """Match each image from `first_query_index` on against all earlier ones.

    A path that cannot be read matches nothing.
    """
    if first_query_index >= len(paths):
        return []
    tracked_paths = track(paths, "Looking for near-duplicates", progress)
    decoded = zip(tracked_paths, in_threads(_read_thumbnail, paths), strict=True)
    thumbnails = [thumbnail for _, thumbnail in decoded]
    matches = []
    for index, earlier, orientation in _find_candidates(thumbnails, first_query_index, progress):
        query = np.ascontiguousarray(_orient(thumbnails[index].to_pixels(), orientation))
        if correlation := _verify_match(query, thumbnails[earlier].to_pixels()):
            matches.append(ImageMatch(index, earlier, correlation))
    return matches


def _read_thumbnail(path: str) -> _Thumbnail:
    try:
        image = read_image(path, at_least=2 * _THUMBNAIL_SIZE)
    except InputError:
        image = Image.new("RGB", (1, 1))
    size = _THUMBNAIL_SIZE, _THUMBNAIL_SIZE
    image = image.resize(size, Image.Resampling.BICUBIC).convert("YCbCr")
    chroma = np.asarray(image.reduce(_THUMBNAIL_SIZE // _CHROMA_SIZE))[..., 1:]
    return _Thumbnail(np.asarray(image.getchannel("Y")), chroma.copy())


def _orient(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    """Apply one of the eight symmetries of a square to the first two axes."""
    return np.rot90(pixels[:, ::-1] if orientation >= 4 else pixels, orientation)


def _compute_descriptor(thumbnail: _Thumbnail) -> Floats:
    """Return 8 x 8 centred luma values of norm 1, or zeros, which match nothing."""
    size = _DESCRIPTOR_SIZE, _DESCRIPTOR_SIZE
    tone_counts = np.sort(np.bincount(thumbnail.luma.ravel() // 4))
    if tone_counts[:-_FLAT_TONE_COUNT].sum() < _MIN_SHADED_FRACTION * thumbnail.luma.size:
        return np.zeros(size, np.float32)
    luma = cv2.resize(thumbnail.luma.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    centred = luma - luma.mean()
    return np.asarray(centred / max(float(np.linalg.norm(centred)), 1))


def _find_candidates(
    thumbnails: list[_Thumbnail], first_query_index: int, progress: Progress
) -> Iterator[tuple[int, int, int]]:
    """Yield an image's index, a similar earlier image's index, and the first one's orientation."""
    descriptors = np.stack([_compute_descriptor(thumbnail) for thumbnail in thumbnails], axis=-1)
    columns = descriptors.reshape(_DESCRIPTOR_SIZE**2, -1)
    step = max(1, _BLOCK_CELLS // (_ORIENTATION_COUNT * len(thumbnails)))
    starts = range(first_query_index, len(thumbnails), step)
    for start in track(starts, "Comparing photos", progress):
        block = descriptors[..., start : start + step]
        count = block.shape[-1]
        queries = np.concatenate(
            [_orient(block, turn).reshape(-1, count).T for turn in range(_ORIENTATION_COUNT)]
        )
        oriented = (queries @ columns[:, : start + count]).reshape(_ORIENTATION_COUNT, count, -1)
        correlations = oriented.max(axis=0)
        correlations[:, start:] = np.tril(correlations[:, start:], -1)
        for row, scores in enumerate(correlations):
            for _ in range(_CANDIDATE_COUNT):
                earlier = int(scores.argmax())
                if scores[earlier] < _MIN_DESCRIPTOR_CORRELATION:
                    break
                scores[earlier] = 0
                yield start + row, earlier, int(oriented[:, row, earlier].argmax())


def _verify_match(query: Floats, candidate: Floats) -> float | None:
    """Return the correlation of the aligned images' detail, or None if they are not copies."""
    query_luma, candidate_luma = (image[..., 0].copy() for image in (query, candidate))
    identity = np.eye(2, 3, dtype=np.float32)
    try:
        _, transform = cv2.findTransformECC(
            query_luma, candidate_luma, identity, cv2.MOTION_AFFINE, _ALIGNMENT_CRITERIA
        )
    except cv2.error:  # The alignment diverged.
        return None
    size, flags = query_luma.shape, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    aligned = cv2.warpAffine(
        candidate, transform, size, flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    coverage = cv2.warpAffine(np.ones(size, np.uint8), transform, size, flags=flags)
    overlap = cv2.erode(coverage, np.ones((5, 5), np.uint8), borderValue=0) > 0
    if overlap.mean() < _MIN_OVERLAP_FRACTION:
        return None
    details = [_extract_detail(luma) * overlap for luma in (query_luma, aligned[..., 0])]
    detail_fraction = min((np.abs(detail[overlap]) > 0.5).mean() for detail in details)
    if not detail_fraction:
        return None
    correlation = float(np.vdot(*map(_normalize_contrast, details)))
    # Different products on a plain background share an outline, so less detail must match better,
    # and in colour too.
    if 1 - correlation > _MAX_DETAIL_ERROR * detail_fraction**2:
        return None
    chroma_error = np.abs(cv2.GaussianBlur((query - aligned)[..., 1:], (0, 0), 1.5))[overlap].max()
    if chroma_error > _MAX_CHROMA_ERROR and detail_fraction < _MIN_DETAIL_FRACTION_TO_IGNORE_CHROMA:
        return None
    return correlation


def _extract_detail(luma: NDArray[Any]) -> Floats:
    """Apply a band-pass filter: a difference of Gaussians."""
    return np.asarray(cv2.GaussianBlur(luma, (0, 0), 0.8) - cv2.GaussianBlur(luma, (0, 0), 1.6))


def _normalize_contrast(detail: Floats) -> Floats:
    """Equalize local contrast, so that one strong edge cannot dominate. The result has norm 1."""
    energy = detail**2
    equalized = detail / np.sqrt(cv2.GaussianBlur(energy, (0, 0), 3) + 0.1 * energy.mean())
    return np.asarray(equalized / np.linalg.norm(equalized))
