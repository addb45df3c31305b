"""A query of three attributes, merged pair by pair under the published rule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from composite_core.composites import Composite
from composite_core.errors import InputError
from composite_core.storage.atomic import read_json
from composite_core.study.queries.asking import ask, suggestions
from composite_core.study.queries.training_set import TrainingSet
from composite_core.study.study import Study
from composite_core.study.teaching.course import VERSION, Course

RULE = "published"
READY_MADE = f"merges.{VERSION}.json"
_CONSIDERED = 100


@dataclass(frozen=True)
class Stage:
    """The detectors after some merges, the `gains` of those still possible, and the next made."""

    combination: str
    gains: dict[str, float]
    next_merge: str | None


def worked_query(course: Course) -> tuple[Composite, dict[str, Any]]:
    """The lesson's query, and as much of the answer of `Study.query` as the lesson shows."""
    study = course.study
    if not study.edits and (file := course.ready_made(READY_MADE)):
        answer = read_json(file)
        return Composite.from_key(answer["query"]), answer
    return _asked(study, study.edits)


@lru_cache(maxsize=3)
def _asked(study: Study, edits: tuple[int, ...]) -> tuple[Composite, dict[str, Any]]:
    query = common_query(study)
    return query, ask(study, query, RULE)


def common_query(study: Study) -> Composite:
    """Of the suggested queries, the one with the most training examples."""
    training, queries = TrainingSet(study.workspace()), suggestions(study, _CONSIDERED)
    if not queries:
        raise InputError(
            "This step needs three attributes that occur together, and this study has none. "
            "Open the demo to see it."
        )
    return max(queries, key=lambda query: len(training.rows(query.attributes)))


def stages(answer: Mapping[str, Any]) -> list[Stage]:
    """From the answer of `Study.query`: all words apart, and then the state after each merge."""
    found = []
    for step in answer["steps"]:
        merges = {_product([one["first"] + one["second"]]): one for one in step["merges"]}
        gains = {name: one["gain"] for name, one in merges.items() if one["photos"]}
        made = next((name for name, one in merges.items() if one["chosen"]), None)
        found.append(Stage(_product(step["components"]), gains, made))
    if not found or found[-1].next_merge:
        found.append(Stage(_product(answer["components"]), {}, None))
    return found


def validated_aps(answer: Mapping[str, Any]) -> dict[str, float]:
    """Of every combination in an explained answer, those with the most detectors first."""
    ordered = sorted(answer["combinations"], key=lambda one: -len(one["components"]))
    return {_product(one["components"]): one["validated_ap"] for one in ordered}


def _product(components: Sequence[Sequence[str]]) -> str:
    return " × ".join(f'"{", ".join(words)}"' for words in sorted(map(sorted, components)))
