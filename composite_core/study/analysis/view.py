"""What an analysis looks at. All of it can be known without loading a detector."""

from dataclasses import dataclass
from functools import cached_property

from composite_core.composites import Composite
from composite_core.errors import InputError
from composite_core.study.analysis.predictions import prediction_records
from composite_core.study.runs import Run
from composite_core.study.search.finding import is_word
from composite_core.study.store import Store


@dataclass(frozen=True)
class View:
    """`model` is a run's number, or the name of imported predictions.

    With neither a `composite`, by key, nor a `word`, the view takes in every composite.
    """

    model: int | str
    task: str
    split: str
    strategies: tuple[str, ...]
    composite: str = ""
    word: str = ""

    def takes(self, composite: Composite) -> bool:
        if self.composite:
            return composite == self._chosen
        return not self.word or self.word in words_of(composite)

    @cached_property
    def _chosen(self) -> Composite:
        return Composite.from_key(self.composite)


def words_of(composite: Composite) -> list[str]:
    words = (*composite.attributes, composite.object, composite.predicate, composite.target)
    return [word for word in words if word]


def word_keys(composite: Composite) -> list[str]:
    """The one-word composites whose scores multiply to a phrase's."""
    words = [Composite(composite.object)] * bool(composite.object)
    return [one.key for one in words + [Composite("", (word,)) for word in composite.attributes]]


def has_current_images(store: Store, run: Run) -> bool:
    """Return False if images were added or changed after `run`, which cannot then be analysed."""
    return run.record.get("imported") in (None, store.imported.digest)


def offered(store: Store, model: int | str, task: str) -> dict[str, list[Composite]]:
    """By strategy, the composites for which a model has results in a task."""
    if isinstance(model, int):
        run = store.find_run(model)
        if task not in run.tasks:
            return {}
        results = run.results(task)
        keys = {name: results.measured([name]) for name in results.summary["strategies"]}
    else:
        records = prediction_records(store)
        if model not in records:
            raise InputError(f'There are no predictions "{model}": {", ".join(records) or "none"}.')
        if records[model]["task"] != task:
            return {}
        scored = set(records[model]["concepts"])
        phrases = {key for key in scored if not is_word(Composite.from_key(key))}
        products = {
            one.key
            for one in store.labels_after(store.edits).composites(False, store.settings.min_images)
            if records[model]["probabilities"] and scored.issuperset(word_keys(one))
        }
        keys = {"independent": products | (scored - phrases), "joint": phrases}
    return {name: [*map(Composite.from_key, sorted(own))] for name, own in keys.items() if own}
