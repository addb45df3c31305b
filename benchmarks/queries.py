"""Choosing a query's combination, against training and validating every combination."""

from itertools import islice

from benchmarks.measuring import Ratio
from composite_core import Study
from composite_core.study.queries.ranking import Ranker
from composite_core.study.queries.rules import Rules
from composite_core.study.queries.sampling import Sampler
from composite_core.study.queries.timing import seconds_to_choose, seconds_to_validate
from composite_core.study.queries.training_set import TrainingSet

TARGETS = {"learnt": "at least 100 times faster", "published": "none; its paper has about 10"}


def measure(study: Study, count: int = 10) -> list[Ratio]:
    """Over `count` three-attribute queries with many examples and as many with few."""
    workspace = study.workspace()
    rules, validation = Rules(TrainingSet(workspace)), Ranker.of(workspace, "validation")
    sampler = Sampler(rules.training)
    drawn = (
        (query for query in sampler.queries(band) if query not in rules.precedents.queries)
        for band in ("many", "few")
    )
    queries = [query for band in drawn for query in islice(band, count)]
    validating = sum(seconds_to_validate(validation, query, repeats=2) for query in queries)
    return [
        Ratio(
            f"Choosing for {len(queries)} queries of {study.name} by the {rule} rule",
            "training and validating every combination",
            sum(seconds_to_choose(rules, rule, query) for query in queries),
            validating,
            target,
            "No detector or summary is cached. Features are computed and the rule is learnt.",
        )
        for rule, target in TARGETS.items()
    ]
