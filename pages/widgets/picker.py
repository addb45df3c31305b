"""Choosing a composite."""

from composite_core.composites import Composite
from composite_core.study.runs import Results
from composite_core.study.views.findings import by_promise
from pages.widgets import state


def composite_picker(results: Results) -> Composite:
    """A searchable list, kept in the URL. It opens on the phrase where joint is most promising."""
    phrases = _phrases(results)
    keys = list(phrases)
    stale = "The phrase in this link is not among this task's composites. Here is another."
    key = state.url_value("composite", keys, keys[0], stale)
    state.show_notices()
    state.url_select("Phrase", "composite", keys, phrases.__getitem__)
    return Composite.from_key(key)


def following(results: Results, composite: Composite) -> Composite:
    """The next in the picker's list."""
    keys = list(_phrases(results))
    return Composite.from_key(keys[(keys.index(composite.key) + 1) % len(keys)])


@state.per_run
def _phrases(results: Results) -> dict[str, str]:
    return dict(by_promise(results.composites)["phrase"].items())
