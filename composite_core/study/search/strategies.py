"""Which strategy a phrase gets when it is searched for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from composite_core.composites import Composite
from composite_core.study.runs import Run

RECOMMENDED = "recommended"


@dataclass(frozen=True)
class Chooser:
    """`tasks` gives each task's summary and its table of composites."""

    tasks: Mapping[str, tuple[Mapping[str, Any], pd.DataFrame]]

    @classmethod
    def of(cls, run: Run) -> Chooser:
        results = {name: run.results(name) for name in run.tasks}
        return cls({name: (own.summary, own.composites) for name, own in results.items()})

    def strategy(self, policy: str, composite: Composite, task: str | None = None) -> str:
        """`policy` is a strategy's name, or RECOMMENDED. A phrase that is new gets its parts."""
        if policy != RECOMMENDED:
            return policy
        task = task or ("triplet" if composite.is_triplet else "object_attribute")
        if task not in self.tasks:
            return "independent"
        return str(self.tasks[task][1]["recommended"].get(composite.key, "independent"))
