"""The analysis of errors in a study that came from a pack."""

from dataclasses import replace
from functools import cached_property

import pandas as pd

from composite_core.errors import InputError
from composite_core.study.analysis.analysis import Analysis, Explanation
from composite_core.study.analysis.models import Model, OwnModel
from composite_core.study.packs.photos import NEEDS_ORIGINALS
from composite_core.study.packs.rankings import model_of
from composite_core.study.packs.workspace import PackedWorkspace

_NEEDS_MODEL = (
    "This needs the model, which has not looked at these photos here yet. Train any phrase once, "
    "which downloads it, and come back."
)


class PackedAnalysis(Analysis):
    """A pack has no features of found boxes, and a click must not start minutes of work. Until the
    model has seen the photos, the labelled box under a found one stands for it.
    """

    def map(self, rows: pd.DataFrame) -> pd.DataFrame:
        if rows.empty or not self._lacks_features:
            return super().map(rows)
        return self._of_labelled_boxes.map(self._on_labelled_boxes(rows))

    def explain(self, rows: pd.DataFrame) -> Explanation:
        if not self._lacks_features:
            return super().explain(rows)
        if isinstance(self.view.model, str):
            raise self._refusal
        return self._of_labelled_boxes.explain(self._on_labelled_boxes(rows.head(1)))

    def _on_labelled_boxes(self, rows: pd.DataFrame) -> pd.DataFrame:
        kept = rows[rows["region"].isin(self._workspace.dataset.regions["id"])]
        if kept.empty or self._task.triplets:
            raise self._refusal
        return kept

    @property
    def _of_labelled_boxes(self) -> Analysis:
        return replace(self, view=replace(self.view, task="region_attribute"))

    @property
    def _lacks_features(self) -> bool:
        return self._task.localize and not self._packed.has_token_maps

    @property
    def _refusal(self) -> InputError:
        return InputError(_NEEDS_MODEL if self._packed.has_originals else NEEDS_ORIGINALS)

    @property
    def _has_heat(self) -> bool:
        return super()._has_heat and self._packed.has_token_maps

    @property
    def _packed(self) -> PackedWorkspace:
        assert isinstance(self._workspace, PackedWorkspace)
        return self._workspace

    @cached_property
    def _model(self) -> Model:
        model = super()._model
        if not isinstance(model, OwnModel):
            return model
        run = self.study.find_run(int(self.view.model))
        return model_of(self.study, run, model.judged, model.task, model.split)
