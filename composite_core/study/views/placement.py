"""A triplet's spatial term as tables: where the object tends to lie around the subject."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from composite_core.composites import Composite, Concept
from composite_core.datasets.tables import TEST_FOLD
from composite_core.detectors.spatial import Mixture, describe_pairs
from composite_core.study.workspace import Workspace

PAIRS_PER_KIND = 600
_STEPS = 81


@dataclass(frozen=True)
class Placement:
    """Offsets run from the subject's centre to the object's, in the subject's width and height.

    `density` has a row per y and a column per x. `pairs` has id, x, y, image, `subject_box`,
    `object_box`, caption, and `own` for the triplet's own. It samples the predicate's `total`.
    """

    density: pd.DataFrame
    pairs: pd.DataFrame
    total: int


def placement(workspace: Workspace, triplet: Composite) -> Placement:
    labels, regions = workspace.labels, workspace.dataset.regions
    positions = labels.training_examples(triplet.parts["predicate"])
    first, second = labels.pairs[positions].T
    x, y = describe_pairs(labels.boxes[first], labels.boxes[second])[:, :2].T
    names = regions["object"].to_numpy(object)
    pairs = pd.DataFrame(
        {
            "id": positions,
            "x": x,
            "y": y,
            "image": regions["image"].to_numpy(object)[first],
            "subject_box": labels.boxes[first].tolist(),
            "object_box": labels.boxes[second].tolist(),
            "caption": names[first] + f" {triplet.predicate} " + names[second],
            "own": np.isin(positions, labels.training_examples(triplet.whole)),
        }
    )
    shown = pairs.sample(frac=1, random_state=0).groupby("own").head(PAIRS_PER_KIND)
    away = pairs[["x", "y"]].abs().max(axis=1)
    reach = 1.2 * float(np.nanmax([0.75, away.quantile(0.95), away[pairs["own"]].quantile(0.9)]))
    model = workspace.spatial.model(Concept(predicate=triplet.predicate, role="spatial"))
    mixture = Mixture(*(model[name][TEST_FOLD] for name in ("log_weights", "means", "whitening")))
    return Placement(offset_density(mixture, reach), shown.sort_index(), len(pairs))


def offset_density(mixture: Mixture, reach: float) -> pd.DataFrame:
    """The mixture's density of offsets from -reach to reach, whatever the two sizes."""
    steps = np.linspace(-reach, reach, _STEPS)
    grid = np.stack(np.meshgrid(steps, steps), axis=-1)
    density = np.zeros(grid.shape[:2])
    for log_weight, mean, whitening in zip(*vars(mixture).values(), strict=True):
        covariance = np.linalg.inv(whitening @ whitening.T)[:2, :2]
        away = grid - mean[:2]
        squared = np.einsum("yxi,ij,yxj->yx", away, np.linalg.inv(covariance), away)
        density += np.exp(log_weight - squared / 2) / np.sqrt(np.linalg.det(2 * np.pi * covariance))
    return pd.DataFrame(density, steps, steps)
