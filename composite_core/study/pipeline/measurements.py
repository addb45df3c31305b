"""Every score of some composites under some strategies, as dense arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import safetensors.numpy

from composite_core.arrays import Arrays, Floats
from composite_core.evaluation.resampling import COLUMNS
from composite_core.storage.atomic import read_json, write_json
from composite_core.storage.failures import explaining_damage
from composite_core.study.runs import Results


@dataclass(frozen=True)
class Measurements:
    """`arrays["test.ap"]` is (composites, strategies, columns), and NaN where not measured.

    A resampled score has one column per weighting of the images. Others have one column.
    """

    composites: Sequence[str]
    strategies: Sequence[str]
    arrays: Arrays = field(default_factory=dict)

    def array(self, name: str, columns: int) -> Floats:
        """The array of that name, made empty if it is new."""
        if name not in self.arrays:
            shape = len(self.composites), len(self.strategies), columns
            self.arrays[name] = np.full(shape, np.nan, np.float32)
        return self.arrays[name]

    def resampled(self, name: str) -> Floats:
        return self.array(name, COLUMNS)

    def compute_margins(self, name: str) -> Floats:
        """Return the resampled scores `name`, minus those of the independent strategy."""
        scores = self.resampled(name)
        return scores - scores[:, :1]

    @property
    def index(self) -> pd.MultiIndex:
        axes = [self.composites, self.strategies]
        return pd.MultiIndex.from_product(axes, names=["composite", "strategy"])

    def absorb(self, other: Measurements) -> None:
        """Take over what the other has measured of these composites."""
        rows = pd.Index(self.composites).get_indexer(other.composites)
        columns = pd.Index(self.strategies).get_indexer(other.strategies)
        cells = np.ix_(rows[rows >= 0], columns[columns >= 0])
        for name, values in other.arrays.items():
            self.array(name, values.shape[2])[cells] = values[np.ix_(rows >= 0, columns >= 0)]

    def absorb_results(self, results: Results) -> None:
        """Take over the measurements behind `results`, from the runs that made them."""
        source_runs = results.margins["run"].dropna()
        for number in sorted(source_runs.unique()):
            self.absorb(self.load(results.run.sibling(number).folder / results.task.name))
        is_unmeasured = ~self.index.isin(source_runs.index).reshape(len(self.composites), -1)
        for values in self.arrays.values():
            values[is_unmeasured] = np.nan

    def save(self, folder: Path) -> None:
        axes = {"composites": list(self.composites), "strategies": list(self.strategies)}
        write_json(folder / "measurements.json", axes)
        (folder / "measurements.safetensors").write_bytes(safetensors.numpy.save(self.arrays))

    @classmethod
    def load(cls, folder: Path) -> Measurements:
        with explaining_damage(folder):
            arrays = safetensors.numpy.load_file(folder / "measurements.safetensors")
            return cls(**read_json(folder / "measurements.json"), arrays=arrays)
