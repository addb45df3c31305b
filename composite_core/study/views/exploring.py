"""A composite's training examples: which they are, their map, and the distances among them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from composite_core.arrays import Arrays, Ints
from composite_core.composites import Composite, Concept
from composite_core.datasets.boxes import union
from composite_core.datasets.tables import BOX_COLUMNS
from composite_core.embedding import MapSettings, embed, neighbours_kept
from composite_core.errors import InputError
from composite_core.selection.statistics import distance_histogram
from composite_core.storage import cache
from composite_core.study.settings import Task
from composite_core.study.workspace import Workspace

VERSION = 2
POINTS_PER_SET = 300


@dataclass(frozen=True)
class ExampleMap:
    """`points` is `Examples.table` with x and y. `distances` has a column of pair counts per part,
    indexed by distance. `kept` is the share of true nearest neighbours that the map keeps.
    """

    points: pd.DataFrame
    distances: pd.DataFrame
    kept: float


@dataclass(frozen=True)
class Examples:
    """Only `map` needs features."""

    workspace: Workspace
    task: Task
    composite: Composite

    @property
    def phrases(self) -> dict[str, str]:
        """The words of each of `parts`."""
        return {name: part.phrase for name, part in self.parts.items()}

    @cached_property
    def parts(self) -> dict[str, Concept]:
        """From the widest set to the narrowest. A predicate's own boxes would swamp a triplet's."""
        return {name: part for name, part in self.composite.parts.items() if name != "predicate"}

    @cached_property
    def everything(self) -> pd.DataFrame:
        """Every example of every part. One that belongs to several is listed under each."""
        found = {name: self._rows(part) for name, part in self.parts.items()}
        if found["joint"].empty:
            raise InputError(f'With today\'s labels, "{self.composite.phrase}" has no examples.')
        return pd.concat(
            [rows.assign(part=name) for name, rows in found.items()], ignore_index=True
        )

    @cached_property
    def distinct(self) -> pd.DataFrame:
        """Each example once, under its narrowest set."""
        return self.everything.drop_duplicates("id", keep="last")

    @cached_property
    def table(self) -> pd.DataFrame:
        """What the map shows: id, part, image, box and caption. Large sets are sampled."""
        shuffled = self.distinct.sample(frac=1, random_state=0)
        return shuffled.groupby("part").head(POINTS_PER_SET).sort_index().reset_index(drop=True)

    def cached_map(self, settings: MapSettings) -> ExampleMap | None:
        arrays = cache.load("maps", self._key(settings))
        return None if arrays is None else self._map_of(arrays)

    def map(self, settings: MapSettings) -> ExampleMap:
        return self._map_of(cache.cached("maps", self._key(settings), lambda: self._make(settings)))

    def _rows(self, concept: Concept) -> pd.DataFrame:
        labels, dataset = self.workspace.labels, self.workspace.dataset
        positions = labels.training_examples(concept)
        regions = labels.members(concept)[positions]
        first, last = (dataset.regions.iloc[regions[:, end]].reset_index() for end in (0, -1))
        boxes = union(labels.boxes[regions[:, 0]], labels.boxes[regions[:, -1]])
        paired = concept.role == "union"
        return pd.DataFrame(boxes, columns=BOX_COLUMNS).assign(
            id=first["id"] + " > " + last["id"] if paired else first["id"],
            image=first["image"],
            caption=concept.phrase if concept.object else concept.phrase + " " + first["object"],
            position=positions,
            digest=dataset.images["digest"].iloc[labels.image[regions[:, 0]]].to_numpy(),
        )

    @cached_property
    def _contents(self) -> str:
        rows = self.everything
        names = (rows[name].to_numpy(object) for name in ("id", "part", "digest"))
        return cache.digest(*names, rows[BOX_COLUMNS].to_numpy())

    def _key(self, settings: MapSettings) -> str:
        features = self.workspace.extractor.key, self.task.whole_photos
        return cache.digest(VERSION, POINTS_PER_SET, features, self._contents, settings)

    def _make(self, settings: MapSettings) -> Arrays:
        def features(rows: pd.DataFrame, part: str) -> np.ndarray:
            positions: Ints = rows.loc[rows["part"] == part, "position"].to_numpy()
            return self.workspace.truth_features(self.task, self.parts[part], positions)

        shown = np.vstack([features(self.table, part) for part in self.parts])
        points = embed(shown, settings)
        histograms = [distance_histogram(features(self.everything, part)) for part in self.parts]
        return {
            "points": points,
            "kept": np.array([neighbours_kept(shown, points)]),
            "counts": np.column_stack([counts for counts, _ in histograms]),
            "edges": histograms[0][1],
        }

    def _map_of(self, arrays: Arrays) -> ExampleMap:
        (x, y), edges = arrays["points"].T, arrays["edges"]
        distances = pd.DataFrame(arrays["counts"], (edges[1:] + edges[:-1]) / 2, list(self.parts))
        return ExampleMap(self.table.assign(x=x, y=y), distances, float(arrays["kept"][0]))
