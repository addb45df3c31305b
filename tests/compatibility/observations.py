"""What the documented commands and Python calls read from stored files, as JSON values."""

import hashlib
import io
import json
from contextlib import redirect_stdout
from dataclasses import asdict

import numpy as np
from typer.main import get_command

from composite_core import Study
from composite_core.cli import cli
from composite_core.study.exports.detectors import Detectors

TABLE_NAMES = ("composites", "margins", "statistics", "terms", "policies")
FEATURE_COUNT = 16


def run_command(*arguments):
    """Return the parsed output of `composites ARGUMENTS --json`."""
    with redirect_stdout(io.StringIO()) as output:
        get_command(cli).main([*map(str, arguments), "--json"], standalone_mode=False)
    return json.loads(output.getvalue())


def hash_columns(table):
    """Return a hash of each column's values and order, so that columns can be added later."""
    columns = table.reset_index().drop(columns="path", errors="ignore").items()
    return {
        str(name): hashlib.sha256(json.dumps(values.tolist(), default=str).encode()).hexdigest()[:8]
        for name, values in columns
    }


def observe_labels(name):
    study = Study(name)
    tables = ("images", "regions", "attributes", "relations")
    return {
        "settings": asdict(study.settings),
        "edits": [asdict(edit) for edit in study.log.entries],
        "label_edits": study.edits,
        "imported_digest": study.imported.digest,
        "edited_digest": study.dataset.digest,
        "tables": {table: hash_columns(getattr(study.dataset, table)) for table in tables},
    }


def observe_runs(name):
    study = Study(name)
    return {
        "current_run": study.current_run.number,
        "runs": [
            {
                "fingerprint": run.record["fingerprint"],
                "report": run_command("report", name, "--run", run.number, "--evidence"),
                "tables": {
                    f"{task}/{table}": hash_columns(getattr(run.results(task), table))
                    for task in run.tasks
                    for table in TABLE_NAMES
                },
            }
            for run in study.runs
        ],
    }


def observe_detections(name):
    study = Study(name)
    phrases = [study.results(task).composites["phrase"].iloc[0] for task in study.find_run().tasks]
    return {
        phrase: json.loads(study.find(phrase).head(5).to_json(orient="records"))
        for phrase in phrases
    }


def observe_predictions(name):
    analysis = Study(name).errors(model="other", split="test")
    slices = analysis.slices().reset_index()
    return {
        "errors": run_command("errors", name, "--model", "other", "--test"),
        "camera_slices": json.loads(
            slices[slices.isin(["camera"]).any(axis=1)].to_json(orient="records")
        ),
    }


def observe_query_experiments(name):
    return Study(name).query_experiments()


def observe_selector(directory):
    return run_command("apply-selector", "features", directory / "selector.json")


def observe_feature_detectors(directory):
    detectors = Detectors(directory / "detectors" / "features")
    features = np.cos(np.arange(4 * FEATURE_COUNT)).reshape(4, FEATURE_COUNT)
    return {
        strategy: detectors.score("red disc", features, strategy).tolist()
        for strategy in ("recommended", "independent", "joint", "blend")
    }


def observe_image_detectors(directory):
    """Return each phrase's probabilities for the true boxes of a test image, in box order."""
    detectors, dataset = Detectors(directory / "detectors" / "images"), Study("images").imported
    image = dataset.images.query("split == 'test'").iloc[0]
    boxes = dataset.regions.loc[dataset.regions["image"] == image["id"], ["x1", "y1", "x2", "y2"]]
    observed = {}
    for phrase in ("red disc", "blue square", "disc"):
        detections = detectors.predict(phrase, image["path"], boxes.to_numpy().tolist())
        observed[phrase] = sorted(detections, key=lambda detection: detection["box"])
    observed["pairs"] = detectors.predict(
        Study("images").results("triplet").composites["phrase"].iloc[0],
        image["path"],
        boxes.to_numpy().tolist(),
    )[:1]
    return observed


STUDY_OBSERVERS = {
    "labels": observe_labels,
    "runs": observe_runs,
    "detections": observe_detections,
    "predictions": observe_predictions,
    "query_experiments": observe_query_experiments,
}
FILE_OBSERVERS = {
    "selector": observe_selector,
    "feature_detectors": observe_feature_detectors,
    "image_detectors": observe_image_detectors,
}
