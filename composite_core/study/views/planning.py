"""The choices of a training form, read from a link's parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from typing import Any

import msgspec

from composite_core.composites import Composite, strategy_names
from composite_core.errors import InputError
from composite_core.study.runs import Run
from composite_core.study.settings import CHOICES, RANGES, TASKS, Settings
from composite_core.study.study import Study
from composite_core.study.views.training import SETTING_LABELS, Plan

NOTHING = "-"
"""Stands for an empty list, where no parameter at all would mean the default."""
_ALWAYS = ("independent", "joint")
_FOR_BOXES = ("size", "crops", "proposer", "proposals", "score")
_MAX_INPUT_NUMBER = 2**53
"""A browser cannot represent a larger integer."""


@dataclass(frozen=True)
class Form:
    """`run` lists the phrases. A choice that is not on offer is left out."""

    study: Study
    run: Run
    parameters: Mapping[str, Sequence[str]]

    @property
    def plan(self) -> Plan | None:
        """None until there is something to train, with valid settings."""
        if self.complaint or not (self.tasks and (self.every or self.phrases)):
            return None
        only = () if self.every else tuple(self.phrases)
        strategies = (*_ALWAYS, *self.strategies)
        return Plan(self.settings, only, tuple(self.tasks), strategies, not self.adopt)

    @property
    def every(self) -> bool:
        return self._text("every") == "True"

    @property
    def can_adopt(self) -> bool:
        return self.every and self.settings != self.study.settings

    @property
    def adopt(self) -> bool:
        """Whether the settings are to become the study's own."""
        return self.can_adopt and self._text("adopt") == "True"

    @cached_property
    def offered_phrases(self) -> dict[str, str]:
        return _phrases(self.study, self.run)

    @property
    def phrases(self) -> list[str]:
        """By default, the one that other pages were showing."""
        return self._among("phrases", list(self.offered_phrases), [self._text("composite")])

    @cached_property
    def offered_tasks(self) -> list[str]:
        if not self.study.record["has_boxes"]:
            return ["image_attribute"]
        kinds = {TASKS[name].triplets for name in self.run.tasks}
        return [name for name, task in TASKS.items() if task.triplets in kinds]

    @property
    def tasks(self) -> list[str]:
        return self._among("tasks", self.offered_tasks, self.run.tasks)

    @property
    def offered_strategies(self) -> list[str]:
        names = strategy_names(any(TASKS[name].triplets for name in self.tasks))
        left_out = (*_ALWAYS, "union_box") if self.settings.crops else _ALWAYS
        return [name for name in names if name not in left_out]

    @property
    def strategies(self) -> list[str]:
        return self._among("strategies", self.offered_strategies, self.offered_strategies)

    @cached_property
    def offered_settings(self) -> list[str]:
        record = self.study.record
        hidden: tuple[str, ...] = () if record["has_boxes"] else _FOR_BOXES
        if record.get("own_features"):
            hidden = (*_FOR_BOXES, "backbone")
        return [name for name in asdict(self.study.settings) if name not in hidden]

    @property
    def settings(self) -> Settings:
        return self._settings[0]

    @property
    def complaint(self) -> str:
        """Which of the settings are invalid and why, or an empty string."""
        return self._settings[1]

    @property
    def entered_values(self) -> dict[str, Any]:
        """Each setting as its input shows it, in range or not. None is text that is no number."""
        values = asdict(self.settings)
        for name in RANGES.keys() & self._entered_texts.keys():
            try:
                value = msgspec.convert(self._text(name), type(values[name]), strict=False)
                values[name] = value if abs(value) < _MAX_INPUT_NUMBER else None
            except msgspec.ValidationError:
                values[name] = None
        return values

    def parameters_with(self, settings: Settings) -> dict[str, Sequence[str]]:
        usual = asdict(self.study.settings)
        others = {name: values for name, values in self.parameters.items() if name not in usual}
        return others | {k: [str(v)] for k, v in asdict(settings).items() if v != usual[k]}

    @cached_property
    def _settings(self) -> tuple[Settings, str]:
        """The valid settings, and a sentence on each invalid one."""
        settings, errors = self.study.settings, []
        for name, text in self._entered_texts.items():
            try:
                settings = msgspec.convert(asdict(settings) | {name: text}, Settings, strict=False)
            except msgspec.ValidationError, InputError:
                entered = text.removesuffix(".0") if name == "cost" else text
                errors.append(f'{SETTING_LABELS[name]} cannot be "{entered}". {_list_valid(name)}')
        return settings, " ".join(errors)

    @property
    def _entered_texts(self) -> dict[str, str]:
        return {name: text for name in self.offered_settings if (text := self._text(name))}

    def _text(self, name: str) -> str:
        return self.parameters.get(name, [""])[-1].strip()

    def _among(self, name: str, offered: Sequence[str], default: Sequence[str]) -> list[str]:
        known = set(offered)
        return [one for one in dict.fromkeys(self.parameters.get(name, default)) if one in known]


def _list_valid(name: str) -> str:
    if name not in RANGES:
        return f"Choose one of {', '.join(CHOICES.get(name, ('True', 'False')))}."
    low, high = RANGES[name]
    number_type = "whole number" if isinstance(low, int) else "number"
    return f"Enter a {number_type} from {low:,} to {high:,.0f}."


@lru_cache(maxsize=8)
def _phrases(study: Study, run: Run) -> dict[str, str]:
    """The study is in the key since a new one may take an old one's folder."""
    keys = (key for task in run.tasks for key in run.results(task).composites.index)
    return {key: Composite.from_key(key).phrase for key in keys}
