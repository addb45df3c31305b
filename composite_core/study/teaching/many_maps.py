"""The same examples, mapped by t-SNE at several perplexities and seeds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from composite_core.arrays import Floats, Ints
from composite_core.composites import Composite
from composite_core.embedding import MapSettings, embed, neighbours_kept
from composite_core.selection.statistics import distance_histogram
from composite_core.study.teaching.course import Course

PERPLEXITIES = (2, 5, 15, 50)
SEEDS = (0, 1, 2)
PER_SET = 80


@dataclass(frozen=True)
class ManyMaps:
    """`points` is (PERPLEXITIES, SEEDS, examples, 2), and `kept` each map's share of true
    neighbours. `part` is each example's position among the parts of `Examples`.
    """

    part: Ints
    points: Floats
    kept: Floats
    pairs: Ints
    edges: Floats

    @classmethod
    def of(cls, course: Course, composite: Composite) -> ManyMaps:
        examples = course.examples(composite)
        table = examples.table.sample(frac=1, random_state=0).groupby("part").head(PER_SET)
        sets = [
            examples.workspace.truth_features(
                examples.task, concept, table.loc[table["part"] == name, "position"].to_numpy()
            )
            for name, concept in examples.parts.items()
        ]
        features = np.vstack(sets)
        points = [
            [embed(features, MapSettings("tsne", perplexity=one, seed=seed)) for seed in SEEDS]
            for one in PERPLEXITIES
        ]
        pairs, edges = zip(*map(distance_histogram, sets), strict=True)
        return cls(
            np.repeat(np.arange(len(sets)), [len(own) for own in sets]),
            np.array(points),
            np.array([[neighbours_kept(features, one) for one in row] for row in points]),
            np.column_stack(pairs),
            edges[0],
        )

    def distances(self, parts: list[str]) -> pd.DataFrame:
        return pd.DataFrame(self.pairs, (self.edges[1:] + self.edges[:-1]) / 2, parts)
