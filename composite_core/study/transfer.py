"""Saving a study's selector, and trying it on another study."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from composite_core.errors import InputError
from composite_core.evaluation.evidence import signs_held
from composite_core.selection import selector
from composite_core.selection.policies import PUBLISHED_STRATEGIES
from composite_core.selection.verdicts import TIE
from composite_core.storage.atomic import read_json, write_json
from composite_core.study.runs import Results

FORMAT_VERSION = 1
"""A file without the key `format_version` has version 1."""
_RECORD_KEYS = {"task", "backbone", "statistics", "strategies", "selector"}
_MAX_FILE_BYTES = 2**20


def save_selector(results: Results, path: Path) -> None:
    """Fit on every validated composite, and write the regressors as JSON.

    Raises InputError if `path` exists and is not a saved selector.
    """
    if path.exists(follow_symlinks=False) and not _is_selector_file(path):
        raise InputError(f"{path} exists, and is not a saved selector. Choose another name.")
    strategies = [
        name for name in PUBLISHED_STRATEGIES[1:] if name in results.summary["strategies"]
    ]
    margins = results.margins["validated"].unstack()[strategies].dropna()
    if len(margins) < selector.MIN_COMPOSITES:
        raise InputError(
            f"A selector needs {selector.MIN_COMPOSITES} validated composites, and this task has "
            f"{len(margins)}. Validate more first."
        )
    statistics = results.statistics.loc[margins.index]
    fitted = selector.Selector.fit(statistics.to_numpy(), margins.to_numpy(float))
    record = {
        "format_version": FORMAT_VERSION,
        "task": results.task.name,
        "backbone": results.run.settings.backbone,
        "statistics": list(statistics.columns),
        "strategies": strategies,
        "selector": {name: values.tolist() for name, values in vars(fitted).items()},
    }
    write_json(path, record)


def _is_selector_file(path: Path) -> bool:
    if not path.is_file() or path.stat().st_size > _MAX_FILE_BYTES:
        return False
    try:
        record = read_json(path)
    except ValueError, RecursionError:
        return False
    return isinstance(record, dict) and record.keys() >= _RECORD_KEYS


def apply_selector(results: Results, path: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Each composite's predicted margins and choice, and how those did on the test split."""
    try:
        record = read_json(path)
        if (version := record.get("format_version", 1)) > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade Composite Explorer."
            )
        fitted = selector.Selector(**{k: np.array(v, float) for k, v in record["selector"].items()})
        columns, strategies = record["statistics"], record["strategies"]
        if columns != list(results.statistics.columns):
            raise InputError(
                f"{path} is a selector for {record['task']}, whose composites are of another kind "
                f"than those of {results.task.name}. Choose another task."
            )
        predicted = pd.DataFrame(
            fitted.predict(results.statistics.to_numpy()), results.statistics.index, strategies
        )
        known = set(strategies) <= set(results.summary["strategies"]) - {"independent"}
        usable = known and "joint" in strategies and predicted.columns.is_unique
        if not usable or not np.isfinite(predicted).all(axis=None):
            raise ValueError
    except ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError:
        raise InputError(f"{path} is not a saved selector.") from None
    names = np.array(["independent", *strategies])
    choice = pd.Series(names[selector.choose(predicted.to_numpy()).argmax(axis=1)], predicted.index)
    table = predicted.assign(choice=choice, phrase=results.composites["phrase"])
    return table, _carried_over(results, table.loc[results.policies.index])


def _carried_over(results: Results, table: pd.DataFrame) -> dict[str, Any]:
    if table.empty:
        return {"composites": 0}
    score = results.summary["score"]
    own = results.summary["scores"][score]
    chosen = results.margins[f"test_{score}"][list(table["choice"].items())]
    margins = results.composites.loc[table.index, "test"].to_numpy()
    return {
        "composites": len(table),
        "saved_selector": float(chosen.mean()),
        **{name: own.get(name) for name in ("published_selector", "independent", "joint")},
        "sign_right": signs_held(table["joint"].to_numpy(), margins, TIE)["share_held"],
    }
