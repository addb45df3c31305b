"""What a job can do. A kind takes the study's name, a reporter and JSON arguments, and gives JSON.

A kind must be safe to repeat, since that is how a job resumes. It imports slow libraries only when
it is called.
"""

from collections.abc import Callable
from typing import Any, Protocol

from composite_core.study.settings import Settings
from composite_core.study.study import Study


class Reporter(Protocol):
    def progress(self, stage: str, done: int, total: int) -> None:
        """A `Progress`."""

    def expect(self, seconds: float) -> None:
        """Say how long the rest of the job should take."""


def run(
    name: str, report: Reporter, settings: dict[str, Any] | None = None, **request: Any
) -> dict[str, Any]:
    """The arguments are those of `Study.run`."""
    finished = Study(name).run(
        settings=Settings(**settings) if settings else None,
        progress=report.progress,
        announce=lambda estimate: report.expect(estimate.seconds),
        **request,
    )
    return {"run": finished.number}


def build(name: str, report: Reporter, source: str, **options: Any) -> dict[str, Any]:
    """Import with the options of `Study.import_data`, and run."""
    _build_once(name, report, source, **options)
    return run(name, report)


def add(name: str, report: Reporter, source: str, **options: Any) -> dict[str, Any]:
    Study(name).add_photos(source, report.progress, **options)
    return run(name, report)


def download(name: str, report: Reporter) -> None:
    """Fetch and import the public set of that name. Its run is long, and is asked for apart."""
    from composite_core.study.managing import downloads

    _build_once(name, report, str(downloads.download(name, report.progress)), format=name)


def _build_once(name: str, report: Reporter, source: str, **options: Any) -> None:
    if name not in Study.names() or Study(name).record.get("source") != source:
        Study.import_data(source, name, report.progress, **options)


def query_experiments(name: str, report: Reporter) -> None:
    Study(name).run_query_experiments(progress=report.progress)


IMPORTS: dict[str, Callable[..., Any]] = {"build": build, "add": add, "download": download}
KINDS: dict[str, Callable[..., Any]] = {
    **IMPORTS,
    "run": run,
    "query_experiments": query_experiments,
}
