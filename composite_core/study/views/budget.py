"""Which composites to serve first when only so many extra detectors can be afforded."""

import numpy as np
import pandas as pd

from composite_core.composites import STRATEGIES, Composite, Concept
from composite_core.study.runs import Results


def spending_plan(results: Results) -> pd.DataFrame:
    """The composites that should gain from their recommended strategy, the largest gain first.

    The order comes from validation alone. Three columns are running totals. `detectors` counts
    those beyond the single words, shared ones once. `expected` is the gain in the mean score of
    all composites, and `test` that in the study's mean test score, or missing if it has none.
    """
    table = results.composites
    worthwhile = (table["gain"] > 0) & (table["recommended"] != "independent")
    plan = table.loc[worthwhile, ["phrase", "recommended", "gain"]]
    plan = plan.sort_values("gain", ascending=False, kind="stable")
    bought: set[Concept] = set()
    detectors = []
    for key, strategy in plan["recommended"].items():
        bought |= extra_detectors(Composite.from_key(key), strategy)
        detectors.append(len(bought))

    complete = results.margins["validated"].notna().groupby(level="composite").all()
    scored = complete & (table["test_instances"].fillna(0) >= results.task.min_instances)
    chosen = pd.MultiIndex.from_arrays([plan.index, plan["recommended"]])
    margins = results.margins["test"].reindex(chosen).to_numpy()
    tested = np.where(scored[plan.index].to_numpy(bool), margins, 0).cumsum()
    return plan.assign(
        detectors=np.array(detectors, int),
        expected=plan["gain"].cumsum() / len(table),
        test=tested / scored.sum() if scored.any() else np.nan,
    )


def affordable(plan: pd.DataFrame, detectors: int) -> pd.DataFrame:
    return plan[plan["detectors"] <= detectors]


def extra_detectors(composite: Composite, strategy: str) -> set[Concept]:
    needed, words = (
        {factor.concept for factor in STRATEGIES[name].factors(composite)}
        for name in (strategy, "independent")
    )
    return needed - words
