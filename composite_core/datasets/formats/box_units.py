"""Whether a draft's boxes are in pixels or in fractions of the image."""

from composite_core.datasets.draft import Draft, Notice
from composite_core.datasets.formats.table_boxes import LARGEST_FRACTION
from composite_core.datasets.tables import BOX_COLUMNS
from composite_core.errors import InputError


def detect_fractions(draft: Draft) -> None:
    """Set `draft.fractions` from the boxes. Raise InputError if the label files disagree."""
    sources = draft.regions["image"].map(draft.images["source"])
    largest = draft.regions[BOX_COLUMNS].max(axis=1).groupby(sources).max().dropna()
    is_fractional = largest[largest > 0] <= LARGEST_FRACTION
    if is_fractional.nunique() > 1:
        raise InputError(
            f"{is_fractional.idxmax()} gives boxes in fractions, but {is_fractional.idxmin()} "
            "gives them in pixels. Use the same unit in both."
        )
    draft.fractions = bool(is_fractional.any())
    if draft.fractions:
        draft.changed.append(Notice("boxes", "Read as fractions of the photo's width and height."))
