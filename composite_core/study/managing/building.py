"""From a source to a study."""

from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from composite_core.arrays import Floats
from composite_core.datasets.additions import ImportTarget
from composite_core.datasets.importing import Imported, ImportOptions, read_dataset
from composite_core.features.extraction import Extractor
from composite_core.features.photos import photos_of
from composite_core.progress import Progress, silent
from composite_core.study.managing.sources import in_users_terms, keep_photos, opened_source
from composite_core.study.settings import Settings
from composite_core.study.store import new_study, write_study

type Source = Path | str | pd.DataFrame


def read_source(
    source: Source,
    progress: Progress = silent,
    *,
    dry_run: bool = False,
    target: ImportTarget | None = None,
    **options: Any,
) -> Imported:
    """Read labels with the options of `ImportOptions`. The source may be an archive."""
    opened, chosen = opened_source(source, ImportOptions(**options), progress)
    describe = partial(_photo_vectors, progress=progress)
    return read_dataset(opened, chosen, progress, dry_run=dry_run, describe=describe, target=target)


def summary(read: Imported) -> dict[str, Any]:
    reworded = cache(in_users_terms)
    notices = {
        name: [vars(one) | {"why": reworded(one.why)} for one in getattr(read, name)]
        for name in ("skipped", "changed")
    }
    return {"format": read.format, "counts": read.dataset.counts, **notices}


def build_study(source: Source, name: str, progress: Progress = silent, **options: Any) -> None:
    """The options are those of `read_source`."""
    with new_study(name) as folder:
        read = read_source(source, progress, **options)
        about = summary(read) | {
            "source": None if isinstance(source, pd.DataFrame) else str(source),
            "own_features": bool(read.dataset.vectors),
            "words": read.word_options,
            "column_options": read.column_options,
        }
        write_study(folder, keep_photos(read.dataset, folder, progress), Settings(), **about)


def _photo_vectors(images: pd.DataFrame, progress: Progress) -> Floats:
    whole = Extractor(Settings.backbone, Settings.size).whole_photos
    whole.fill(photos := photos_of(images), progress)
    return np.stack([whole[photo]["vector"] for photo in photos]).astype(np.float32)
