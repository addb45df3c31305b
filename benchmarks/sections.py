"""What each section of the benchmark does. The research data sets are read from ../shared/data."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from itertools import permutations
from pathlib import Path

import numpy as np

from benchmarks import (
    browser,
    calibration,
    catalogue,
    commands,
    features,
    grounding,
    importing,
    intervals,
    kills,
    maps,
    merging,
    queries,
    ready_made,
    scale,
    solver,
    statistics,
    suspects,
    visitors,
    whole_runs,
)
from benchmarks.measuring import Ratio
from composite_core import Study
from composite_core.arrays import Floats
from composite_core.commands import terminal
from composite_core.study import transfer
from composite_core.study.settings import TASKS

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "cache" / "benchmarks"
DATA = ROOT.parent / "shared" / "data"


def study(name: str) -> Study:
    opened = Study(name) if name in Study.names() else Study.import_data(DATA / name, name)
    if not opened.runs:
        opened.run()
    return opened


def candidate_features(task: str) -> Floats:
    return study("apascal").workspace().candidates(TASKS[task]).features


def map_features() -> Floats:
    """Labelled boxes, and proposals where a map needs more points than there are of those."""
    regions = np.random.default_rng(0).permutation(candidate_features("region_attribute"))
    return np.vstack([regions, candidate_features("object_attribute")[::200]])


def scores() -> None:
    for name in ("apascal", "cub", "vrd"):
        print(*terminal.report_text(study(name).report(), evidence=True), "", sep="\n")


def print_calibration_errors() -> None:
    for name in ("apascal", "vrd"):
        print(name, calibration.measure_calibration(study(name)).to_string(), "", sep="\n")


def flipped_labels() -> None:
    for one in (Study.demo("unrun demo", ready=False), study("apascal")):
        suspects.show(one)


def carry_over() -> None:
    runs = [study(name).find_run() for name in ("apascal", "cub")]
    tasks = [run.results(task) for run in runs for task in run.tasks]
    for source, target in permutations(tasks, 2):
        transfer.save_selector(source, FOLDER / "selector.json")
        _, scored = transfer.apply_selector(target, FOLDER / "selector.json")
        print(f"{source.task.name} to {target.task.name}: {scored}")


def check_demo() -> None:
    print(found := ready_made.measure())
    if not found["matches"]:
        sys.exit(f"The ready-made demo no longer matches a fresh run: {found}")


def kill_series() -> None:
    print(counts := kills.series())
    if any(counts[check] < counts["kills"] for check in kills.CHECKS):
        sys.exit(f"Some kills did harm: {counts}")


SECTIONS: dict[str, Callable[[], list[Ratio] | None]] = {
    "vrd": lambda: whole_runs.measure("vrd", DATA / "vrd"),
    "apascal": lambda: whole_runs.measure("apascal", DATA / "apascal"),
    "scores": scores,
    "solver": lambda: solver.measure(study("apascal")),
    "features": lambda: features.measure(study("apascal")),
    "statistics": lambda: statistics.measure(np.array(candidate_features("region_attribute"))),
    "maps": lambda: maps.measure(map_features()),
    "starts": lambda: commands.starts(study("apascal")),
    "browser": lambda: browser.measure(Study.demo()),
    "visitors": lambda: visitors.measure(Study.demo()),
    "verbs": lambda: [
        row for name in ("apascal", "vrd") for row in commands.verbs(study(name), DATA / name)
    ],
    "grounding": lambda: grounding.measure(study("vrd")),
    "queries": lambda: queries.measure(study("apascal")) + queries.measure(study("cub")),
    "merging": lambda: merging.measure(np.array(candidate_features("region_attribute"))),
    "importing": importing.measure,
    "catalogue": catalogue.measure,
    "calibration": print_calibration_errors,
    "intervals": intervals.check_intervals,
    "suspects": flipped_labels,
    "transfer": carry_over,
    "demo": check_demo,
    "kills": kill_series,
    "tenfold": scale.tenfold,
    "paper": lambda: scale.paper(FOLDER / "generated"),
    "paper_browser": lambda: browser.measure(Study(scale.PAPER)),
}

if __name__ == "__main__":
    rows = [asdict(row) for row in SECTIONS[sys.argv[1]]() or ()]
    Path(sys.argv[2]).write_text(json.dumps(rows), encoding="utf-8")
