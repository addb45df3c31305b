"""The results that this computer has on photos that are not synthetic."""

from contextlib import suppress

from composite_core.errors import InputError
from composite_core.study.runs import Results
from composite_core.study.store import Store, study_names


def real_results() -> dict[tuple[str, str], Results]:
    """By study and task, those with mean test scores. A study that cannot be opened is left out."""
    found: dict[tuple[str, str], Results] = {}
    for name in study_names():
        with suppress(InputError):
            study = Store(name)
            if not study.record["synthetic"] and (run := study.current_run):
                found |= {(name, task): run.results(task) for task in run.tasks}
    return {key: results for key, results in found.items() if "evidence" in results.summary}
