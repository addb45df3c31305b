"""Queries from a process that must stay light. Whatever needs features is asked of a lane."""

from itertools import islice
from typing import Any

from composite_core.composites import Composite
from composite_core.study.queries.sampling import BANDS, Sampler
from composite_core.study.queries.training_set import TrainingSet
from composite_core.study.study import Study
from composite_core.study.workers.background import call, opened

LANE = "queries"


def ask(study: Study, query: Composite, rule: str) -> dict[str, Any]:
    """`Study.query`, explained."""
    return call(LANE, _answer, study.name, query, rule)


def suggestions(study: Study, count: int = 4) -> list[Composite]:
    """Queries to try, those with many examples first."""
    sampler = Sampler(TrainingSet(study.workspace()))
    found = (query for band in BANDS for query in sampler.queries(band))
    return [Composite(attributes=query) for query in islice(found, count)]


def _answer(name: str, query: Composite, rule: str) -> dict[str, Any]:
    return opened(name).query(query.attributes, query.object, rule, explain=True)
