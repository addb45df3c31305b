"""A generated catalogue with its own features and no photos, from its files to its errors."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.isolated import Cost, python
from benchmarks.measuring import Ratio

COLUMNS = {"object": 20, "colour": 12, "material": 6}
"""How many values each has."""
DIMENSIONS = 512
_WORK = """
import pathlib, sys
folder = pathlib.Path(sys.argv[1])
from composite_core import Study
from composite_core.study.managing.building import build_study
options = {"features": folder / "features.npz", "attribute_columns": ("colour", "material")}
build_study(folder / "items.csv", "shop", **options)
study = Study("shop")
study.run()
errors = study.errors()
errors.breakdown(), errors.slices(), errors.suspects()
print(f"{len(study.dataset.regions):,} rows, {len(study.results().composites)} composites")
"""


def _write(folder: Path, rows: int) -> None:
    random = np.random.default_rng(0)
    table = pd.DataFrame({"id": [f"item-{row}" for row in range(rows)]})
    features = random.standard_normal((rows, DIMENSIONS), np.float32)
    for name, values in COLUMNS.items():
        chosen = random.integers(values, size=rows)
        table[name] = [f"{name} {value}" for value in chosen]
        features += 0.15 * random.standard_normal((values, DIMENSIONS), np.float32)[chosen]
    table.assign(price=random.integers(5, 500, rows)).to_csv(folder / "items.csv", index=False)
    np.savez(folder / "features.npz", ids=table["id"].to_numpy(str), features=features)


def _study(rows: int) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        _write(Path(scratch), rows)
        return python("-c", _WORK, scratch, folder=Path(scratch))


def measure(rows: int = 20_000) -> list[Ratio]:
    half, whole = _study(rows // 2), _study(rows)
    work = "Import, run and analyse a generated catalogue"
    return [Ratio(work, "half of it", whole.seconds, half.seconds, "", whole.printed, whole.peak)]
