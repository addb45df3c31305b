"""From statistics and validated scores to predictions, verdicts and a recommendation.

Nothing here reads a test score.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from composite_core.arrays import Floats, Mask
from composite_core.composites import Composite
from composite_core.evaluation.intervals import MIN_GROUP_COUNT, InstanceGroups
from composite_core.evaluation.resampling import WHOLE
from composite_core.selection import verdicts
from composite_core.selection.recommendation import recommend
from composite_core.selection.selector import cross_fit
from composite_core.study.pipeline.measurements import Measurements
from composite_core.study.runs import Results
from composite_core.study.settings import SPLITS, Task
from composite_core.study.store import Store
from composite_core.study.workspace import Workspace


@dataclass(frozen=True)
class Choices:
    """`table` has `verdict`, `pooled`, `recommended` and `gain` for each composite.

    `predicted` is (composites, strategies) of margins, and `terms` splits the joint one among the
    statistics. `complete` marks composites that are validated under every strategy. `peer_run` is
    the number of the run whose margins filled the pool, if any did.
    """

    table: pd.DataFrame
    predicted: Floats
    terms: pd.DataFrame
    complete: Mask
    overall: str
    thresholds: dict[str, float | None]
    peer_run: int | None


def get_validation_score(score: str) -> str:
    """Return the name of the measurement that validated margins of `score` are taken from.

    AP over the pooled folds penalizes rare concepts, whose folds are calibrated unevenly.
    """
    return "fold_ap" if score == "ap" else score


def find_instance_groups(
    workspace: Workspace, composites: Sequence[Composite]
) -> dict[str, InstanceGroups]:
    """Return the groups of the composites' true instances, by split."""
    concepts = [composite.whole for composite in composites]
    return {
        split: InstanceGroups.from_labels(workspace.labels, concepts, workspace.in_split(split))
        for split in SPLITS
    }


def find_peers(store: Store, fingerprint: str, task: Task) -> Results | None:
    """Return the study's current results, for a run whose `fingerprint` differs from theirs."""
    run = store.current_run
    if run and run.record["fingerprint"] != fingerprint and task.name in run.tasks:
        return run.results(task.name)
    return None


def choose(
    described: pd.DataFrame,
    statistics: pd.DataFrame,
    measured: Measurements,
    score: str,
    seed: int,
    groups: InstanceGroups,
    peers: Results | None,
) -> Choices:
    """`groups` are those of the training split.

    Choices pool evidence across composites, so they depend on which ones are validated. Margins
    that `measured` lacks are taken from `peers` for that pool, and get no verdict themselves.
    """
    measurement_name, strategies = f"validation.{get_validation_score(score)}", measured.strategies
    margins = measured.compute_margins(measurement_name)
    is_measured = np.isfinite(margins[:, :, WHOLE])
    if peers:
        peer_measurements = Measurements(measured.composites, strategies)
        peer_measurements.absorb_results(peers)
        margins[~is_measured] = peer_measurements.compute_margins(measurement_name)[~is_measured]
    known = np.isfinite(margins[:, :, WHOLE])
    complete = np.asarray(known.all(axis=1))
    images, joint = described["images"].to_numpy(), strategies.index("joint")
    predicted, terms = cross_fit(statistics.to_numpy(), margins[:, :, WHOLE], complete, seed)
    prior = np.nan_to_num(predicted)

    table = pd.DataFrame({"verdict": verdicts.UNDECIDED, "pooled": np.nan}, described.index)
    thresholds, group_counts = {}, groups.effective_counts
    if (judged := known[:, joint] & (group_counts >= MIN_GROUP_COUNT)).any():
        decided = verdicts.decide(
            margins[judged, joint], images[judged], group_counts[judged], prior[judged, joint]
        )
        table.loc[judged, "verdict"] = decided.verdict
        table.loc[judged, "pooled"] = decided.belief.mean
        table.loc[~is_measured[:, joint], ["verdict", "pooled"]] = verdicts.UNDECIDED, np.nan
        thresholds = decided.thresholds

    # A union box has no factor per object, so it could not serve in a scene graph.
    usable = [position for position, name in enumerate(strategies) if name != "union_box"]
    names = np.array(strategies)[usable]
    advice = recommend(margins[:, usable], images, prior[:, usable], complete)
    table["recommended"], table["gain"] = names[advice.choice], advice.gain
    shares = pd.DataFrame(terms[:, :, joint], statistics.index, statistics.columns)
    overall = str(names[advice.overall])
    peer_run = peers.run.number if peers and (known & ~is_measured).any() else None
    is_complete = np.asarray(is_measured.all(axis=1))
    return Choices(table, predicted, shares, is_complete, overall, thresholds, peer_run)
