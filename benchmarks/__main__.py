"""`make bench`, or `python -m benchmarks [SECTION...]`: a table of ratios from one run.

All sections start from an empty cache. Named ones reuse the studies of an earlier run.
"""

import json
import os
import shutil
import sys
import time
from subprocess import CalledProcessError

from benchmarks.isolated import places, python
from benchmarks.measuring import Ratio
from benchmarks.sections import FOLDER, SECTIONS

HEADINGS = "Section", "Work", "Against", "Ours", "Theirs", "Ratio", "Target", "Peak", "Note"


def main(names: list[str]) -> None:
    if unknown := set(names) - SECTIONS.keys():
        sys.exit(f"There is no section {min(unknown)}. Choose from {', '.join(SECTIONS)}.")
    if not names:
        shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True, exist_ok=True)
    os.environ.update(places(FOLDER))
    table, failed = [_line(*HEADINGS), "|---" * len(HEADINGS) + "|"], []
    for name in names or SECTIONS:
        print(f"{time.strftime('%X')} {name}", flush=True)
        try:
            cost = python("-m", "benchmarks.sections", name, FOLDER / "rows.json")
        except CalledProcessError:
            failed.append(name)
            continue
        rows = [Ratio(**row) for row in json.loads((FOLDER / "rows.json").read_bytes())]
        lines = [_row(name, one, cost.peak) for one in rows]
        print(cost.printed, *lines, sep="\n", flush=True)
        table += lines
    print("", *table, sep="\n")
    if failed:
        sys.exit(f"These sections failed: {', '.join(failed)}.")


def _row(section: str, one: Ratio, section_peak: int) -> str:
    quick, slow = sorted([one.ours, one.theirs])
    ratio = f"{slow / quick:.2f} times {'faster' if one.ours < one.theirs else 'as long'}"
    times = (f"{own:,.0f} s" if own >= 100 else f"{own:.3g} s" for own in (one.ours, one.theirs))
    peak = f"{(one.peak or section_peak) / 1e9:.1f} GB"
    return _line(section, one.work, one.against, *times, ratio, one.target, peak, one.note)


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    main(sys.argv[1:])
