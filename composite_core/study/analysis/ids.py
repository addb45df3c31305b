"""Finding a study's photos from the ways in which other files name them."""

from collections import Counter
from pathlib import PurePath

import pandas as pd

from composite_core.datasets.formats.sheets import Names
from composite_core.datasets.tables import Dataset

KEY_COLUMNS: Names = {
    "image": ("image", "image_id", "file_name", "file", "path", "photo"),
    "region": ("region", "region_id", "id"),
}


def photo_ids(dataset: Dataset, names: pd.Series) -> pd.Series:
    """For an id, an id without its split, or a file's name: the id. Missing if it is unclear."""
    ids = dataset.images["id"].tolist()
    paths = [PurePath(path) for path in dataset.images["path"]]
    known: dict[str, str] = {}
    for aliases in (
        [path.name for path in paths],
        [f"{path.parent.name}/{path.name}" for path in paths],
        dataset.images["source_name"].tolist(),
        [own.partition("/")[2] for own in ids],
        ids,
    ):
        uses = Counter(aliases)
        known |= {one: own for one, own in zip(aliases, ids, strict=True) if one and uses[one] == 1}

    def find_match(name: str) -> tuple[str | None, int]:
        """Return the id and a rank, which is 0 for the whole name and higher for a suffix."""
        parts = name.replace("\\", "/").split("/")
        candidates = enumerate([name, "/".join(parts[-2:]), parts[-1]])
        return next(
            ((known[alias], rank) for rank, alias in candidates if alias in known), (None, 0)
        )

    # "a/1.jpg" and "b/1.jpg" are different files, so at most one of them is the study's "1.jpg".
    unique_names = names.unique()
    matches = pd.DataFrame([*map(find_match, unique_names)], unique_names, ["id", "rank"])
    best = matches[matches["rank"] == matches.groupby("id")["rank"].transform("min")]
    best = best[(best["rank"] == 0) | ~best["id"].duplicated(keep=False)]
    return names.map(best["id"]).astype("str")
