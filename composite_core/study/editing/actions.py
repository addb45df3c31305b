"""From what a user says about some crops to changes of the labels."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, get_args

import numpy as np
import pandas as pd

from composite_core.arrays import Floats
from composite_core.composites import Composite
from composite_core.datasets.checks.words import MAX_WORD_LENGTH, normal_word
from composite_core.datasets.tables import BOX_COLUMNS
from composite_core.errors import InputError
from composite_core.study.editing.conflicts import LabelConflictError, OnConflict
from composite_core.study.editing.families import Family, find_family
from composite_core.study.editing.log import Change
from composite_core.study.editing.pending import Effect, PendingLabels, Region
from composite_core.study.editing.summaries import describe_effects, format_crop_count
from composite_core.study.pipeline.measuring import TARGET_COLUMNS
from composite_core.study.store import Store

MAX_TEXT = 2000
Row = dict[str, Any]
_REGION_COLUMNS = ("region", "target")
_BOX_COLUMNS = (BOX_COLUMNS, TARGET_COLUMNS)
"""Both are indexed by slot: 0 for a crop's first box, and 1 for the second box of a pair."""


def plan(
    study: Store, action: str, rows: pd.DataFrame, text: str, on_conflict: OnConflict | None
) -> tuple[str, list[Change]]:
    """Return a summary and the changes. See `Study.edit`."""
    if action not in ACTIONS:
        raise InputError(f'There is no action "{action}". Choose from {", ".join(ACTIONS)}.')
    if on_conflict not in (None, *get_args(OnConflict)):
        raise InputError(
            f'on_conflict cannot be "{on_conflict}". Choose from {", ".join(get_args(OnConflict))}.'
        )
    if rows.empty:
        raise InputError("Nothing is selected. Select some crops first.")
    if action == "rename":
        text = _normalize_name(_validate_text(text), study.record.get("words", {}))
    elif action in ("tag", "note"):
        text = _validate_text(text)
    headline, apply_action = ACTIONS[action]
    planner = _Planner(study, rows, text, on_conflict)
    for row in rows.to_dict("records"):
        apply_action(planner, row)
    if planner.conflicts:
        raise LabelConflictError(describe_effects(planner.conflicts.values(), is_done=False))

    effects = dict(planner.labels.iterate_changes())
    skipped_count = len(planner.skipped_items)
    if not effects and not planner.marks:
        if skipped_count:
            raise InputError("Nothing was changed: every selected crop keeps its other label.")
        for row in rows.to_dict("records"):
            planner.confirm(row)
    phrases = [f'"{Composite.from_key(key).phrase}"' for key in rows["composite"].unique()]
    summary = headline.format(
        crops=format_crop_count(rows["item"].nunique() - skipped_count),
        phrase=phrases[0] if len(phrases) == 1 else f"{len(phrases)} phrases",
        text=text,
    )
    clauses = describe_effects(effects.values(), is_done=True)
    if not effects and action not in ("confirm", "tag", "note"):
        clauses.append("no label changed")
    if skipped_count:
        clauses.append(f"skipped {format_crop_count(skipped_count)} with another label")
    if clauses:
        summary += f": {'; '.join(clauses)}"
    return summary, [*effects, *dict.fromkeys(planner.marks)]


def _validate_text(text: str) -> str:
    text = text.strip()
    if not 0 < len(text) <= MAX_TEXT:
        raise InputError(f"Type the text first, in up to {MAX_TEXT:,} characters.")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"The text is not valid Unicode at character {error.start + 1}.") from None
    return text


def _normalize_name(text: str, word_options: Mapping[str, Any]) -> str:
    """Return the name that the study's import, with `word_options`, would have read from `text`."""
    name = normal_word(text)
    name = word_options.get("aliases", {}).get(name, name)
    for synonym, word in word_options.get("merge", ()):
        if normal_word(synonym.removeprefix("object:")) == name:
            name = normal_word(word)
    if not 0 < len(name) <= MAX_WORD_LENGTH:
        raise InputError(
            f"An object's name needs 1 to {MAX_WORD_LENGTH} characters, and this has {len(name):,}."
        )
    return name


class _Planner:
    """Applies actions to `labels`, row by row. A later row sees the result of earlier ones."""

    def __init__(
        self, study: Store, rows: pd.DataFrame, text: str, on_conflict: OnConflict | None
    ) -> None:
        dataset = study.dataset
        image_ids = set(dataset.regions["image"][dataset.regions["id"].isin(rows["region"])])
        image_ids.update(rows.get("image", ()))
        if unknown_ids := image_ids.difference(dataset.images["id"]):
            raise InputError(f'"{study.name}" has no photo "{min(unknown_ids)}".')
        self.labels = PendingLabels(dataset, image_ids)
        self.marks: list[Change] = []
        self.conflicts: dict[tuple[str, Effect], Effect] = {}
        self.skipped_items: set[str] = set()
        self._text, self._on_conflict, self._has_boxes = text, on_conflict, dataset.has_boxes
        lineage = () if dataset.parents is None else dataset.parents[["word", "parent"]].to_numpy()
        self._lineage = set(map(tuple, lineage))
        self._get_family: Callable[[str], Family] = cache(
            lambda attribute: find_family(study.labels_after(()), attribute)
        )

    def affirm(self, row: Row, is_rename_agreed: bool = False) -> None:
        composite = Composite.from_key(row["composite"])
        names = _get_object_names(composite)
        matches = [self._match_region(row, slot, name) for slot, name in enumerate(names)]
        for slot, (region, name) in enumerate(zip(matches, names, strict=True)):
            if region is None or not (
                effects := self._list_conflicts(region, name, is_rename_agreed)
            ):
                continue
            if self._on_conflict == "keep":
                separate = self._find_separate_region(row, slot, name)
                is_excluded = any(match and match.is_excluded for match in (region, separate))
                if is_excluded or self._is_own_box(row, slot, region):
                    self.skipped_items.add(row["item"])
                    return
                matches[slot] = separate
            elif self._on_conflict != "replace":
                self.conflicts |= {(region.id, effect): effect for effect in effects}
        regions = [
            region or self._add_region(row, slot, names[slot])
            for slot, region in enumerate(matches)
        ]
        if composite.is_triplet and regions[0] is regions[1]:
            raise InputError("Both boxes of a pair lie on one object. Leave that pair out.")
        for region, name in zip(regions, names, strict=True):
            region.is_excluded = False
            if not self._is_instance(region, name):
                if region.name != (stored_name := self.labels.get_stored(region).name):
                    raise _build_contradiction_error(f'one "{stored_name}"', region.name, name)
                region.name = name
            self.labels.unignore_region(Composite(name), region)
        self._unignore(row, regions[0])
        for word in composite.attributes:
            self._add_attribute(regions[0], word)
        if composite.is_triplet:
            self.labels.relations.add((regions[0].id, composite.predicate, regions[1].id))
        if all(region == self.labels.get_stored(region) for region in regions):
            item = " > ".join(region.id for region in regions)
            self.marks.append(Change("confirmed", item, row["composite"]))

    def deny(self, row: Row) -> None:
        composite = Composite.from_key(row["composite"])
        names = _get_object_names(composite)
        regions = [self.labels.regions.get(row[column]) for column in _REGION_COLUMNS[: len(names)]]
        self._unignore(row, regions[0])
        self.confirm(row)
        # The attributes and relations of any other object are not what the user denied.
        instances = [
            region
            for region, name in zip(regions, names, strict=True)
            if region and self._is_instance(region, name)
        ]
        if len(instances) < len(names):
            return
        region = instances[0]
        if composite.is_triplet:
            self.labels.relations.discard((region.id, composite.predicate, instances[1].id))
        elif not composite.attributes:
            raise InputError(
                f'Say what this "{composite.object}" is by renaming it, or exclude it.'
            )
        elif all(region.get_label(word) != "no" for word in composite.attributes):
            self._remove_attribute(region, _get_only_attribute(composite), "no")

    def flip(self, row: Row) -> None:
        if row["labelled"]:
            self.deny(row)
        else:
            # A suspect without attributes is a misnamed object, so renaming is the correction.
            composite = Composite.from_key(row["composite"])
            self.affirm(row, is_rename_agreed=composite == Composite(composite.object))

    def mark_unknown(self, row: Row) -> None:
        composite = Composite.from_key(row["composite"])
        if composite.is_triplet:
            raise InputError("A relation cannot be unknown. Exclude its objects instead.")
        region = self.labels.regions.get(row["region"])
        is_instance = bool(region and self._is_instance(region, composite.object))
        if region and is_instance and len(composite.attributes) == 1:
            self._remove_attribute(region, composite.attributes[0], "unknown")
        elif region and (is_instance or self._is_own_box(row, 0, region)):
            self.labels.ignore_region(composite, region)
        else:
            self.labels.ignore_box(composite, row["image"], _get_box(row, 0))

    def exclude(self, row: Row) -> None:
        for slot, name in enumerate(_get_object_names(Composite.from_key(row["composite"]))):
            region = self._match_region(row, slot, name) or self._add_region(row, slot, name)
            region.is_excluded = True

    def rename(self, row: Row) -> None:
        region = self._match_region(row, 0, self._text) or self._add_region(row, 0, self._text)
        region.name = self._text
        self.labels.unignore_region(Composite(self._text), region)

    def confirm(self, row: Row) -> None:
        self.marks.append(Change("confirmed", row["item"], row["composite"]))

    def add_tag(self, row: Row) -> None:
        self.marks.append(Change("tag", row["item"], self._text))

    def set_note(self, row: Row) -> None:
        self.marks.append(Change("note", row["item"], value=self._text))

    def _match_region(self, row: Row, slot: int, name: str) -> Region | None:
        """Return the row's region, or else a region called `name` that was added or excluded."""
        region = self.labels.regions.get(row[_REGION_COLUMNS[slot]])
        return region or self._find_separate_region(row, slot, name)

    def _find_separate_region(self, row: Row, slot: int, name: str) -> Region | None:
        return self.labels.find_region(row["image"], name, _get_box(row, slot))

    def _add_region(self, row: Row, slot: int, name: str) -> Region:
        return self.labels.add_region(row["image"], name, _get_box(row, slot))

    def _is_instance(self, region: Region, name: str) -> bool:
        return name in ("", region.name) or (region.name, name) in self._lineage

    def _is_own_box(self, row: Row, slot: int, region: Region) -> bool:
        """Return True if the crop is `region` itself, and not a detection that overlaps it."""
        return not self._has_boxes or np.allclose(_get_box(row, slot), region.box, 0, 0.1)

    def _list_conflicts(self, region: Region, name: str, is_rename_agreed: bool) -> list[Effect]:
        """Return the labels that `region` would lose by counting as a `name`."""
        effects = []
        is_refinement = (name, region.name) in self._lineage or not region.name
        if not (self._is_instance(region, name) or is_refinement or is_rename_agreed):
            effects.append(("rename", f'"{region.name}" to "{name}"'))
        if region.is_excluded:
            effects.append(("include", f'the excluded "{region.name}"'))
        return effects

    def _unignore(self, row: Row, region: Region | None) -> None:
        composite = Composite.from_key(row["composite"])
        if region:
            self.labels.unignore_region(composite, region)
        if BOX_COLUMNS[0] in row:
            self.labels.unignore_box(composite, row["image"], _get_box(row, 0))

    def _add_attribute(self, region: Region, word: str) -> None:
        if region.get_label(word) == "yes":
            return
        ancestors, family = self._list_ancestors(word), self._get_family(word)
        if family.is_single_valued:
            compatible = {word, *ancestors, *self._list_descendants(word)}
            for alternative in (name for name in family.attributes if name not in compatible):
                self._replace_alternative(region, alternative, word)
        region.attributes |= dict.fromkeys([word, *ancestors], "yes")

    def _replace_alternative(self, region: Region, alternative: str, word: str) -> None:
        if region.get_label(alternative) == "yes":
            if self._on_conflict == "keep":
                return
            if self.labels.get_stored(region).get_label(alternative) != "yes":
                raise _build_contradiction_error(f'one "{region.name}"', alternative, word)
            if self._on_conflict == "raise":
                effect = "remove", f'"{alternative}"'
                self.conflicts[region.id, effect] = effect
            self._retract_ancestors(region, alternative)
        region.attributes[alternative] = "no"

    def _retract_ancestors(self, region: Region, word: str) -> None:
        """Make the ancestors of `word` unknown, unless another attribute implies them."""
        for ancestor in self._list_ancestors(word):
            others = set(self._list_descendants(ancestor)) - {word, *self._list_ancestors(word)}
            is_implied = any(region.get_label(other) == "yes" for other in others)
            if region.get_label(ancestor) == "yes" and not is_implied:
                region.attributes[ancestor] = "unknown"

    def _remove_attribute(self, region: Region, word: str, label: str) -> None:
        """Set `word` to `label`, "no" or "unknown". A family that is left empty becomes unknown."""
        had_word = region.get_label(word) == "yes"
        removed = [word, *self._list_descendants(word)]
        for name in removed:
            if name == word or region.get_label(name) != "no":
                region.attributes[name] = label
        if not had_word:
            return
        self._retract_ancestors(region, word)
        alternatives = [name for name in self._get_family(word).attributes if name not in removed]
        if all(region.get_label(name) != "yes" for name in alternatives):
            region.attributes |= dict.fromkeys(alternatives, "unknown")

    def _list_ancestors(self, word: str) -> list[str]:
        return sorted(parent for child, parent in self._lineage if child == word)

    def _list_descendants(self, word: str) -> list[str]:
        return sorted(child for child, parent in self._lineage if parent == word)


def _get_object_names(composite: Composite) -> list[str]:
    """Return the name that `composite` gives the box in each slot."""
    return [composite.object, composite.target] if composite.is_triplet else [composite.object]


def _get_only_attribute(composite: Composite) -> str:
    if len(composite.attributes) > 1:
        raise InputError(
            f'"{composite.phrase}" has several attributes, so a no does not say which is wrong. '
            "Answer for a phrase with one attribute."
        )
    return composite.attributes[0]


def _get_box(row: Row, slot: int) -> Floats:
    return np.array([row[column] for column in _BOX_COLUMNS[slot]], float)


def _build_contradiction_error(subject: str, first: str, second: str) -> InputError:
    return InputError(
        f'Nothing was changed: the selection labels {subject} as both "{first}" and "{second}". '
        "Answer for one phrase at a time."
    )


ACTIONS: dict[str, tuple[str, Callable[[_Planner, Row], None]]] = {
    "yes": ("Labelled {crops} as {phrase}", _Planner.affirm),
    "no": ("Labelled {crops} as not {phrase}", _Planner.deny),
    "flip": ("Corrected {crops} for {phrase}", _Planner.flip),
    "confirm": ("Confirmed the labels of {crops}", _Planner.confirm),
    "unknown": ("Marked {crops} unknown for {phrase}", _Planner.mark_unknown),
    "exclude": ("Excluded {crops}", _Planner.exclude),
    "rename": ('Renamed {crops} to "{text}"', _Planner.rename),
    "tag": ('Tagged {crops} "{text}"', _Planner.add_tag),
    "note": ("Wrote a note on {crops}", _Planner.set_note),
}
