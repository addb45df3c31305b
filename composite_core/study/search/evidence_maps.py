"""Where in a photo a detector finds its evidence."""

from collections.abc import Sequence

import numpy as np

from composite_core.arrays import Floats
from composite_core.composites import STRATEGIES, Composite, Concept
from composite_core.datasets.tables import TEST_FOLD
from composite_core.errors import InputError
from composite_core.features.photos import Photo
from composite_core.study.settings import Task
from composite_core.study.workspace import Workspace


def evidence_maps(
    workspace: Workspace,
    task: Task,
    composite: Composite,
    strategies: Sequence[str],
    photo: Photo,
    fold: int = TEST_FOLD,
) -> dict[str, dict[Concept, Floats]]:
    """For each strategy and each of its detectors, a (rows, columns) map over a photo of a `fold`.

    A detector is linear in the mean token of a box, so its weights on one token give that token's
    share of the log odds, up to a positive scale and an offset.
    """
    if workspace.settings.crops or workspace.dataset.vectors:
        raise InputError("Heat maps need features that are pooled from one pass over each photo.")
    tokens = _tokens(workspace, task, photo).astype(np.float32)
    finder = workspace.finder(task, "test")

    def one_map(concept: Concept) -> Floats:
        trainer = finder.union_trainer if concept.role == "union" else finder.trainer
        assert trainer
        weights = trainer.detectors([concept])[0, fold, :-1]
        return np.asarray(tokens @ _token_weights(weights, tokens.shape[-1], task))

    return {
        name: {
            factor.concept: one_map(factor.concept)
            for factor in STRATEGIES[name].factors(composite)
            if factor.slot != "spatial"
        }
        for name in strategies
    }


def _tokens(workspace: Workspace, task: Task, photo: Photo) -> Floats:
    extractor = workspace.extractor
    if not task.whole_photos:
        return extractor.token_maps[photo]["tokens"]
    from composite_core.features.backbone import PICTURE_SIZE, load_backbone

    # As the whole photo's vector saw it. A study without boxes keeps no token maps.
    network = load_backbone(extractor.backbone)
    size = network.input_size(1, 1, PICTURE_SIZE)
    return np.asarray(network.token_maps([photo.open(extractor.size)], size)[0])


def _token_weights(weights: Floats, channels: int, task: Task) -> Floats:
    """A box's vector starts with its mean token, and a whole photo's ends with it."""
    if not task.whole_photos:
        return weights[:channels]
    if len(weights) not in (channels, 2 * channels):
        raise InputError("This backbone's vector is not a mean over places, so it has no heat map.")
    return weights[-channels:]
