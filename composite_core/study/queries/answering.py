"""A query's answer: which words to merge, why, and the best matches among the test photos."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from composite_core.datasets.labels import NO, UNKNOWN, YES
from composite_core.embedding import MapSettings, embed
from composite_core.selection.merging import (
    Component,
    Merge,
    Partition,
    rank_combinations,
    singles,
)
from composite_core.study.queries.precedents import FEWEST
from composite_core.study.queries.ranking import Ranker, components_of, product, query_task, train
from composite_core.study.queries.rules import Choice, Rules
from composite_core.study.queries.training_set import TrainingSet
from composite_core.study.queries.words import read_query
from composite_core.study.workspace import Workspace

MATCHES = 12
MAPPED = 120
"""Examples of each component on the map."""
_OUTCOMES = {YES: "right", NO: "wrong", UNKNOWN: "unknown"}
Record = dict[str, Any]


def answer(
    workspace: Workspace, attributes: Sequence[str], object: str, rule: str, explain: bool
) -> Record:
    """To `explain` is to add a map, and to train and validate every combination."""
    query = read_query(workspace.labels, attributes, object)
    rules = Rules(TrainingSet(workspace))
    choice = rules.choose(rule, query)
    photos = rules.summaries(query).photos
    compared = {"independent": singles(query), "merged": (query,), "chosen": choice.components}
    if photos < rules.min_images:
        del compared["merged"]
    train(workspace, compared.values())
    validation, test = Ranker.of(workspace, "validation"), Ranker.of(workspace, "test")
    found = {
        "words": list(query),
        "task": query_task(workspace).name,
        "rule": rule,
        "components": _lists(choice.components),
        "sentence": _sentence(choice.components),
        "notes": list(_notes(rules, rule, query, test.instances(query))),
        "training_photos": photos,
        "test_instances": test.instances(query),
        "threshold": choice.threshold,
        "steps": _steps(choice),
        "rankings": {
            name: {
                "components": _lists(one),
                "validated_ap": _ap(validation, query, one),
                "test_ap": _ap(test, query, one),
                "matches": _matches(workspace, validation, test, query, one),
            }
            for name, one in compared.items()
        },
    }
    if explain:
        found["combinations"] = _combinations(rules, validation, query)
        found["map"] = _map(rules.training, components_of(compared.values()))
    return found


def _lists(combination: Partition) -> list[list[str]]:
    return [list(component) for component in combination]


def _quoted(words: Sequence[str]) -> str:
    *others, last = (f'"{word}"' for word in words)
    return f"{', '.join(others)} and {last}" if others else last


def _sentence(combination: Partition) -> str:
    merged = "; ".join(_quoted(one) for one in combination if len(one) > 1)
    if not merged:
        return "Merge nothing: use one detector per word."
    apart = [one[0] for one in combination if len(one) == 1]
    return f"Merge {merged}." + (f" Keep {_quoted(apart)} apart." if apart else "")


def _notes(rules: Rules, rule: str, query: Component, instances: int) -> Iterator[str]:
    seen = [word for word in query if rules.summaries((word,)).count]
    never = next((pair for pair in combinations(seen, 2) if not rules.summaries(pair).count), None)
    photos = rules.summaries(query).photos
    if unseen := [word for word in query if word not in seen]:
        yield f"No training example has {_quoted(unseen)}, so nothing could be learnt of that."
    elif never:
        yield (
            f"No training example is both {_quoted(never)}, so the query may contradict itself. "
            "Drop one of the two."
        )
    elif photos < rules.min_images:
        yield (
            f"Training photos with all of these words: {photos}. "
            f"Merging them all would take {rules.min_images}."
        )
    if not instances:
        yield "No test photo is labelled with all of these words, so no match can be right."
    if not rules.can_use(rule):
        yield (
            f"This rule learns from at least {FEWEST} sets of three attributes that occur "
            f"together, and the study has {len(rules.precedents.queries)}. It merges nothing."
        )


def _steps(choice: Choice) -> list[Record]:
    def merge(one: Merge, chosen: bool) -> Record:
        parts = {"first": list(one.first), "second": list(one.second)}
        return parts | {"photos": one.photos, "gain": one.gain, "chosen": chosen}

    return [
        {
            "components": _lists(step.components),
            "merges": [merge(one, one == step.chosen) for one in step.candidates],
        }
        for step in choice.steps
    ]


def _ap(ranker: Ranker, query: Component, combination: Partition) -> float | None:
    return float(ranker.aps(query, [combination])[0]) if ranker.instances(query) else None


def _matches(
    workspace: Workspace, validation: Ranker, test: Ranker, query: Component, combination: Partition
) -> list[Record]:
    score, truth = product(combination, test.scores([combination])), test.truth(query)
    probabilities = validation.fit_calibration(query, combination).compute_probabilities(score)
    candidates, images = test.examples.candidates, workspace.dataset.images
    return [
        {
            "image": images["id"].iloc[candidates.image[row]],
            "path": images["path"].iloc[candidates.image[row]],
            "box": candidates.boxes[row].astype(float).round(1).tolist(),
            "probability": float(probabilities[row]),
            "outcome": _OUTCOMES[truth[row]],
        }
        for row in np.argsort(-score, kind="stable")[:MATCHES]
    ]


def _combinations(rules: Rules, validation: Ranker, query: Component) -> list[Record]:
    """Those whose merges have examples enough. There are none to score without a true example."""
    if not validation.instances(query):
        return []
    ranked = rank_combinations(query, rules.summaries, 0.0, rules.min_images)
    found = [one.components for one in ranked]
    train(rules.training.workspace, found)
    return [
        {"components": _lists(one.components), "learnability": one.learnability, "validated_ap": ap}
        for one, ap in zip(ranked, validation.aps(query, found).tolist(), strict=True)
    ]


def _map(training: TrainingSet, components: Sequence[Component]) -> list[Record]:
    """By PCA, since the gain is made of distances, which the other maps do not keep."""
    random = np.random.default_rng(0)
    drawn = {one: random.permutation(training.rows(one))[:MAPPED] for one in components}
    rows = np.unique(np.concatenate([*drawn.values()]))
    if not len(rows):
        return []
    points = embed(training.features[rows], MapSettings("pca")).astype(float).round(4)
    return [
        {"component": list(one), "points": points[np.searchsorted(rows, own)].tolist()}
        for one, own in drawn.items()
        if len(own)
    ]
