"""Keeps a run of a few phrases from replacing results that it cannot build on."""

from composite_core.study.pipeline.requests import Request, fingerprint, resolve
from composite_core.study.store import Store
from composite_core.study.workspace import Workspace


def extend_request(store: Store, workspace: Workspace, request: Request) -> Request:
    """Return `request` with what the current run measured, if that run is outdated.

    After an upgrade or added images, its measurements cannot be reused. A run of `request.only`
    alone would become the current run, and every other phrase would lose its results.
    """
    current = store.current_run
    if not (request.only and current and current.settings == workspace.settings):
        return request
    if current.record["fingerprint"] == fingerprint(workspace, store.imported):
        return request
    resolve(workspace, request, {})  # Raises InputError for an unknown phrase.
    tasks = tuple(dict.fromkeys([*current.tasks, *request.tasks]))
    results = [current.results(task) for task in current.tasks]
    if all(len(result.measured()) == len(result.composites) for result in results):
        return Request(tasks)
    measured_keys = set().union(*(result.measured() for result in results))
    work = resolve(workspace, Request(tasks), {})
    keys = measured_keys & {composite.key for task in work for composite in task.composites}
    return Request(tasks, (*request.only, *sorted(keys)))
