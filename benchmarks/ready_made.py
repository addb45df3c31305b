"""Checks the ready-made demo against a fresh run, or with --write rebuilds it."""

import argparse
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest import mock

from composite_core import Study
from composite_core.commands import terminal
from composite_core.progress import Progress, silent
from composite_core.selection.verdicts import INDEPENDENT, JOINT
from composite_core.study.packs import ready_made
from composite_core.study.packs.scenes import write_scenes
from composite_core.study.packs.workspace import write_proposals
from composite_core.study.packs.writing import packing
from composite_core.study.settings import TASKS
from composite_core.study.teaching.rehearsal import rehearse

MOST_BYTES = 20 * 10**6
RANKING_GAP, FINDING_GAP = 0.005, 0.05
"""In a strategy's mean AP. The proposer's training magnifies how processors round."""


def write(to: Path = ready_made.FILE, progress: Progress = silent) -> None:
    with _fresh_run(progress) as study, packing(study, to, progress) as pack:
        write_scenes(pack)
        write_proposals(study.workspace(), pack)
        rehearse(study, pack, progress)


def measure(progress: Progress = silent) -> dict[str, Any]:
    """`matches` is the verdict."""
    with _fresh_run(progress) as fresh:
        return compare(Study.demo("shipped"), fresh)


def compare(shipped: Study, fresh: Study) -> dict[str, Any]:
    gaps, reversed_verdicts = {}, 0
    for task in fresh.find_run().tasks:
        old, new = shipped.results(task), fresh.results(task)
        means = [
            one.margins[["validation_ap", "test_ap"]].groupby("strategy").mean()
            for one in (old, new)
        ]
        gaps[task] = float((means[0] - means[1]).abs().fillna(1).max(axis=None))
        signs = [one.composites["verdict"].map({JOINT: 1, INDEPENDENT: -1}) for one in (old, new)]
        reversed_verdicts += int((signs[0] * signs[1] < 0).sum())
    close = all(
        gap <= (FINDING_GAP if TASKS[task].localize else RANKING_GAP) for task, gap in gaps.items()
    )
    same_labels = all(
        getattr(shipped.dataset, name).equals(getattr(fresh.dataset, name))
        for name in ("regions", "attributes", "relations")
    )
    size = ready_made.FILE.stat().st_size
    return {
        "megabytes": round(size / 1e6, 1),
        "same_labels": same_labels,
        "largest_gap_in_mean_ap": gaps,
        "reversed_verdicts": reversed_verdicts,
        "matches": same_labels
        and shipped.settings == fresh.settings
        and close
        and not reversed_verdicts
        and size <= MOST_BYTES,
    }


@contextmanager
def _fresh_run(progress: Progress) -> Iterator[Study]:
    with TemporaryDirectory() as home, mock.patch.dict(os.environ, COMPOSITES_HOME=home):
        study = Study.demo("fresh", progress=progress, ready=False)
        study.run(progress=progress)
        yield study


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="rebuild it, rather than check it")
    with terminal.progress_bars() as progress:
        if parser.parse_args().write:
            write(progress=progress)
            terminal.say(f"Wrote {ready_made.FILE}, {ready_made.FILE.stat().st_size / 1e6:.1f} MB.")
            return
        found = measure(progress)
    print(found)
    raise SystemExit(not found["matches"])


if __name__ == "__main__":
    main()
