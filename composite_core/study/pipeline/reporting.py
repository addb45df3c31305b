"""A task's tables and summary: the choices, set beside what the test split showed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from composite_core.arrays import Floats, Mask
from composite_core.evaluation import evidence
from composite_core.evaluation.intervals import InstanceGroups, compute_half_widths
from composite_core.evaluation.resampling import WHOLE
from composite_core.selection import policies, verdicts
from composite_core.study.pipeline.choosing import Choices, get_validation_score
from composite_core.study.pipeline.measurements import Measurements
from composite_core.study.settings import Task

MARGIN_COLUMNS = [
    "predicted",
    *(f"{kind}{end}" for kind in ("validated", "test") for end in ("", "_low", "_high")),
]


def margin_table(
    measured: Measurements, choices: Choices, score: str, groups: Mapping[str, InstanceGroups]
) -> pd.DataFrame:
    """One row per composite and strategy: its three margins over independent, and its scores.

    `groups` is by split. A margin's bounds are NaN where its groups are too few for an interval.
    """
    columns = {"predicted": choices.predicted}
    sources = ("validated", "validation", get_validation_score(score)), ("test", "test", score)
    for kind, split, split_score in sources:
        margins = measured.compute_margins(f"{split}.{split_score}")
        half_widths = compute_half_widths(margins, groups[split], split == "validation")
        half_widths[:, 0] = 0  # The independent strategy's margin is exactly zero.
        estimate = margins[:, :, WHOLE]
        low, high = estimate - half_widths, estimate + half_widths
        columns |= {kind: estimate, f"{kind}_low": low.clip(-1), f"{kind}_high": high.clip(max=1)}
    for name, values in sorted(measured.arrays.items()):
        columns[name.replace(".", "_")] = values[:, :, WHOLE]
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, measured.index)


def composite_table(
    described: pd.DataFrame, margins: pd.DataFrame, choices: Choices
) -> pd.DataFrame:
    """One row per composite. Its margins are those of joint over independent."""
    joint = margins.xs("joint", level="strategy")[MARGIN_COLUMNS]
    instances = margins.xs("independent", level="strategy").reindex(columns=["test_instances"])
    return described.join([instances.astype("Int64"), joint, choices.table])


@dataclass(frozen=True)
class Comparison:
    """Every policy on the same composites: the validated ones with enough test instances."""

    task: Task
    score: str
    table: pd.DataFrame
    statistics: pd.DataFrame
    measured: Measurements
    choices: Choices
    seed: int
    test_groups: InstanceGroups

    @cached_property
    def scored(self) -> Mask:
        instances = self.table["test_instances"].fillna(0).to_numpy(int)
        return self.choices.complete & (instances >= self.task.min_instances)

    def policy_table(self) -> pd.DataFrame:
        """The strategy that each policy gives a scored composite; the commonest, if it varies."""
        names = np.array(self.measured.strategies)
        chosen = self._policies(self.score) if self.scored.any() else {}
        columns = {policy: names[rows.argmax(axis=1)] for policy, rows in chosen.items()}
        return pd.DataFrame(columns, self.table.index[self.scored])

    def summary(self) -> dict[str, Any]:
        table, complete = self.table, self.choices.complete
        names = list(self.measured.strategies)
        summary: dict[str, Any] = {
            "composites": len(table),
            "validated": int(table["validated"].notna().sum()),
            "scored": int(self.scored.sum()),
            "score": self.score,
            "validation_score": get_validation_score(self.score),
            "peer_run": self.choices.peer_run,
            "strategies": names,
            "best_overall": self.choices.overall,
            "verdicts": {v: int((table["verdict"] == v).sum()) for v in verdicts.VERDICT_LABELS},
            "thresholds": self.choices.thresholds,
            "scores": {},
        }
        if complete.any():
            summary["validation_scores"] = {
                name: dict(zip(names, values[complete, :, WHOLE].mean(0).tolist(), strict=True))
                for name, values in _of_split(self.measured, "validation").items()
            }
        return summary | self._test_summary() if self.scored.any() else summary

    def _test_summary(self) -> dict[str, Any]:
        outcomes = {
            score: {
                name: evidence.under(rows, values) for name, rows in self._policies(score).items()
            }
            for score, values in self._tests.items()
        }
        scores = {
            score: {policy: float(own[:, WHOLE].mean()) for policy, own in by_policy.items()}
            for score, by_policy in outcomes.items()
        }
        baseline = max(("independent", "joint"), key=scores[self.score].__getitem__)
        names, rows = self.measured.strategies, self.table[self.scored]
        return {
            "scores": scores,
            "evidence": {
                "best_uniform": baseline,
                "differences": evidence.differences(
                    outcomes[self.score], baseline, self.test_groups.select(self.scored), "oracle"
                ),
                "by_minimum_examples": evidence.by_minimum_examples(
                    outcomes[self.score], rows["examples"].to_numpy()
                ),
                "signs": _signs(rows),
                "oracle_noise": evidence.oracle_noise(
                    self._tests[self.score],
                    policies.published_positions(names),
                    names.index(baseline),
                ),
                "importance": self.choices.terms.std()
                .dropna()
                .sort_values(ascending=False)
                .to_dict(),
            },
        }

    def _policies(self, score: str) -> dict[str, Floats]:
        """Only the oracle depends on the score."""
        among = policies.published_positions(self.measured.strategies)
        return self._blind | {"oracle": policies.best_of(self._tests[score][:, :, WHOLE], among)}

    @cached_property
    def _tests(self) -> dict[str, Floats]:
        return {name: v[self.scored] for name, v in _of_split(self.measured, "test").items()}

    @cached_property
    def _blind(self) -> dict[str, Floats]:
        """Policies learn from every validated composite, whatever the test split holds."""
        complete, names = self.choices.complete, self.measured.strategies
        rows = self.table[complete]
        known = policies.Evidence(
            names,
            self.statistics[complete].to_numpy(),
            rows["examples"].to_numpy(),
            rows["merge_gain"].to_numpy() if "merge_gain" in rows else None,
            self.measured.arrays[f"validation.{self.score}"][complete, :, WHOLE],
            pd.Index(names).get_indexer(rows["recommended"]),
        )
        chosen = policies.choose_all(known, self.seed)
        return {name: policy[self.scored[complete]] for name, policy in chosen.items()}


def _of_split(measured: Measurements, split: str) -> dict[str, Floats]:
    named = {tuple(name.split(".")): values for name, values in sorted(measured.arrays.items())}
    return {name: v for (own, name), v in named.items() if own == split and name != "instances"}


def _signs(rows: pd.DataFrame) -> dict[str, Any]:
    joint, parts = (rows["verdict"] == name for name in (verdicts.JOINT, verdicts.INDEPENDENT))
    claims = {
        "predicted": rows["predicted"],
        "validated": rows["validated"],
        "verdict": 1.0 * joint - parts,
        "verdict_joint": 1.0 * joint,
        "verdict_independent": -1.0 * parts,
    }
    margins = rows["test"].to_numpy()
    return {
        name: evidence.signs_held(claim.to_numpy(), margins, verdicts.TIE)
        for name, claim in claims.items()
    }
