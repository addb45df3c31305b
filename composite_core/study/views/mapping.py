"""Maps for the web server, which reads them from the cache or has another process make them."""

from concurrent.futures import Future
from functools import cache

import numpy as np

from composite_core.composites import Composite
from composite_core.embedding import MapSettings, embed
from composite_core.study.settings import Settings, Task
from composite_core.study.views.exploring import ExampleMap, Examples
from composite_core.study.workers import background

_AHEAD = 2


def get_map(study: str, examples: Examples, settings: MapSettings) -> ExampleMap:
    return examples.cached_map(settings) or _submit(study, examples, settings).result()


def prepare_map(study: str, examples: Examples, settings: MapSettings) -> None:
    """Start on a map that is likely to be asked for, unless it would hold up those that are."""
    if (
        background.waiting(_lane(settings.method)) < _AHEAD
        and examples.cached_map(settings) is None
    ):
        _submit(study, examples, settings)


@cache
def warm_up() -> Future[None]:
    return background.submit(_lane("umap"), _compile_umap)


def quick_method() -> str:
    """UMAP once it has compiled, and t-SNE until then."""
    warming = warm_up()
    return "umap" if warming.done() and not warming.exception() else "tsne"


def _lane(method: str) -> str:
    """UMAP has its own, so that other maps never wait for its compiler."""
    return "umap" if method == "umap" else "maps"


def _submit(study: str, examples: Examples, settings: MapSettings) -> Future[ExampleMap]:
    what = study, examples.workspace.settings, examples.task, examples.composite, settings
    return background.submit(_lane(settings.method), _make, *what)


def _make(
    study: str, features: Settings, task: Task, composite: Composite, settings: MapSettings
) -> ExampleMap:
    return Examples(background.opened(study).workspace(features), task, composite).map(settings)


def _compile_umap() -> None:
    rows = np.random.default_rng(0).standard_normal((50, 8), dtype=np.float32)
    embed(rows / np.linalg.norm(rows, axis=1, keepdims=True), MapSettings("umap"))
