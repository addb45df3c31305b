"""Everything about a run, in one new folder."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from composite_core.errors import InputError
from composite_core.progress import Progress
from composite_core.storage.atomic import write_json, writing
from composite_core.study.analysis.view import has_current_images
from composite_core.study.editing.marks import change_table, with_marks
from composite_core.study.exports import labels
from composite_core.study.exports.coco_results import coco_files
from composite_core.study.exports.detectors import write_detectors
from composite_core.study.exports.report import html_report
from composite_core.study.exports.tables import write_table
from composite_core.study.runs import Run

if TYPE_CHECKING:
    from composite_core.study.study import Study


def export(study: Study, run: Run, target: Path, format: str, progress: Progress) -> None:
    """A folder per task, labels/ with today's labels, and detectors/. `format` is the tables'."""
    if target.exists() and (target.is_file() or any(target.iterdir())):
        raise InputError(
            f"{target} is not an empty folder. Choose a new one, so that nothing is lost."
        )
    if not has_current_images(study, run):
        raise InputError(
            f"Photos were added or changed after run {run.number}, so it cannot be exported. "
            f'Choose a later run, or make one: composites run "{study.name}"'
        )
    workspace = study.workspace(run.settings, progress, run.edits)
    with writing(target) as folder:
        write_json(folder / "run.json", run.record)
        write_table(change_table(study.log), folder / f"edits.{format}")
        for kind, write in (("csv", labels.csv_files), ("coco", labels.coco_files)):
            (own := folder / "labels" / kind).mkdir(parents=True)
            for name, data in write(study.dataset).items():
                (own / name).write_bytes(data)
        write_detectors(workspace, run, folder / "detectors")
        for done, results in enumerate(map(run.results, run.tasks)):
            (own := folder / results.task.name).mkdir()
            for name in ("composites", "margins", "statistics", "policies"):
                write_table(getattr(results, name).reset_index(), own / f"{name}.{format}")
            if results.task.name == "object_attribute":
                for name, content in coco_files(workspace, results):
                    (own / f"{name}.json").write_text(json.dumps(content), encoding="utf-8")
            if results.measured():
                progress("Analysing errors", done, len(run.tasks))
                _write_errors(study, run, results.task.name, own, format)
        progress("Analysing errors", len(run.tasks), len(run.tasks))
        if target.exists():
            target.rmdir()


def _write_errors(study: Study, run: Run, task: str, folder: Path, format: str) -> None:
    analysis = study.errors(model=run.number, task=task)
    found = analysis.breakdown()
    write_table(with_marks(found.rows, study.log), folder / f"errors.{format}")
    write_table(found.prices.reset_index(), folder / f"error_prices.{format}")
    (folder / "report.html").write_text(html_report(study, analysis.view, found), encoding="utf-8")
