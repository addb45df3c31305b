"""The experiments on sampled three-attribute queries."""

import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice, product
from typing import Any

import numpy as np
import pandas as pd

from composite_core.errors import InputError
from composite_core.progress import track
from composite_core.selection.codes import CODE_KINDS, check_bits, fit_codes
from composite_core.selection.merging import (
    Component,
    check_lemma,
    partitions,
    singles,
    weigh_merge,
)
from composite_core.study.editing.log import now
from composite_core.study.queries import timing
from composite_core.study.queries.ranking import PRECISIONS, Ranker, query_task
from composite_core.study.queries.rules import Rules
from composite_core.study.queries.sampling import Sampler
from composite_core.study.queries.training_set import TrainingSet
from composite_core.study.queries.trial import Trial
from composite_core.study.workspace import Workspace

MAX_QUERIES = 5_000
_CODE_ROWS = 3_000
"""Codes are learnt from at most so many training rows."""
_CODED_RULES = ("published", "threshold", "exact")
Record = dict[str, Any]


def run_experiments(workspace: Workspace, count: int, bits: Sequence[int]) -> Record:
    """`count` queries with many examples and as many with few, or all that there are."""
    if not 1 <= count <= MAX_QUERIES:
        raise InputError(f"The experiments cannot take {count} queries. Ask 1 to {MAX_QUERIES:,}.")
    for length in bits:
        check_bits(length)
    started, training = time.perf_counter(), TrainingSet(workspace)
    trials = {band: Trial.run(workspace, own) for band, own in _sample(training, count).items()}
    rules = Rules(training)
    queries = [query for trial in trials.values() for query in trial.queries]
    cases = [c for query in queries for c in check_lemma(query, rules.summaries, rules.min_images)]
    return {
        "created": now(),
        "task": query_task(workspace).name,
        "precisions": list(PRECISIONS),
        "learnt_from": len(rules.precedents.queries),
        "kinds": {
            band: {"queries": len(trial.queries), "policies": trial.summary(trial.policies(rules))}
            for band, trial in trials.items()
        },
        "codes": list(_codes(rules, trials, sorted(set(bits)))),
        "lemma": {"cases": len(cases), "held": sum(case.holds for case in cases)},
        "readiness": _readiness(rules, trials),
        "timing": timing.by_length(rules, Ranker.of(workspace, "validation"), workspace.progress),
        "seconds": time.perf_counter() - started,
    }


def _sample(training: TrainingSet, count: int) -> dict[str, list[Component]]:
    workspace, sampler = training.workspace, Sampler(training)
    test, least = Ranker.of(workspace, "test"), query_task(workspace).min_instances
    found = {}
    for band in ("many", "few"):
        scorable = (query for query in sampler.queries(band) if test.instances(query) >= least)
        if queries := list(islice(scorable, count)):
            found[band] = queries
    if not found:
        raise InputError(
            "There is no query to experiment on. It takes three attributes that occur together "
            f"in 5 to 50 training photos, or in 100 or more, and {least} times in the test photos. "
            "Label more attributes or more photos."
        )
    return found


def _codes(exact: Rules, trials: Mapping[str, Trial], bits: Sequence[int]) -> Iterator[Record]:
    """The rules that read distances, under each code, and how well it keeps the features' gains."""
    training, workspace = exact.training, exact.training.workspace
    seed = workspace.settings.seed
    rows = np.random.default_rng(seed).permutation(len(training.regions))[:_CODE_ROWS]
    features, labels = training.features[rows], training.table[rows].toarray() > 0
    queries = [query for trial in trials.values() for query in trial.queries]
    pairs = sorted({pair for query in queries for pair in combinations(singles(query), 2)})

    def gains(rules: Rules) -> pd.Series:
        return pd.Series([weigh_merge(rules.summaries, *pair).gain for pair in pairs])

    for kind, length in track([*product(CODE_KINDS, bits)], "Trying codes", workspace.progress):
        planes = fit_codes(kind, features, labels, length, seed)
        rules = Rules(training, planes.encode(training.features))
        with np.errstate(invalid="ignore"):
            agreement = gains(rules).corr(gains(exact))
        yield {
            "code": kind,
            "bits": length,
            "gain_correlation": None if np.isnan(agreement) else float(agreement),
            "aps": {
                band: {rule: trial.mean_ap(trial.rule(rules, rule)) for rule in _CODED_RULES}
                for band, trial in trials.items()
            },
        }


def _readiness(rules: Rules, trials: Mapping[str, Trial]) -> list[Record]:
    """Per attribute, over the pairs that it forms within the sampled queries.

    `gain` is the published one, and `validated_margin` is what merging the pair really added.
    """
    rows = []
    for trial in trials.values():
        for query, aps in zip(trial.queries, trial.validated, strict=True):
            chosen = rules.choose("learnt", query).components
            for combination, ap in zip(partitions(query), aps, strict=True):
                if len(combination) == 2:
                    pair = max(combination, key=len)
                    gain = weigh_merge(rules.summaries, *singles(pair)).gain
                    rows += [(word, gain, ap - aps[0], (word,) not in chosen) for word in pair]
    columns = ["attribute", "gain", "validated_margin", "share_merged"]
    groups = pd.DataFrame(rows, columns=columns).groupby("attribute")
    table = groups.mean().assign(queries=groups.size() // 2).sort_values("gain", ascending=False)
    return list(table.reset_index().to_dict("records"))
