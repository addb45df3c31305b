"""Detectors in a folder of their own, which load and predict without the study.

detectors.json          the backbone, the words, each phrase's recommended strategy, the concepts,
                        and since format version 2 the calibration of each phrase's score
detectors.safetensors   a row of weights and an intercept per concept, and the spatial terms
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from composite_core.arrays import Arrays, Floats
from composite_core.composites import Composite, Concept, strategy_names
from composite_core.datasets.formats.files import parsing, read_json
from composite_core.datasets.tables import FOLDS, TEST_FOLD
from composite_core.detectors.spatial import SpatialTerms
from composite_core.detectors.trainer import Trainer
from composite_core.errors import InputError
from composite_core.features.candidates import Candidates, describe_photos
from composite_core.features.extraction import Extractor
from composite_core.features.photos import Photo
from composite_core.features.proposals import SEARCHED_BOXES
from composite_core.localization.finder import Finder, concepts_of
from composite_core.localization.phrases import Vocabulary
from composite_core.progress import silent
from composite_core.storage.atomic import write_json
from composite_core.study.pipeline.calibration import CalibrationTable, resolve_calibrations
from composite_core.study.runs import Results, Run
from composite_core.study.search.strategies import RECOMMENDED
from composite_core.study.workspace import Workspace

FORMAT_VERSION = 2
SEARCHED = 1000


@dataclass(frozen=True)
class _Versioned:
    format_version: int


@dataclass(frozen=True)
class _Record(_Versioned):
    extractor: Extractor
    own_features: bool
    whole_photos: bool
    words: Vocabulary
    recommended: dict[str, str]
    concepts: list[Concept]
    spatial: list[Concept]
    calibrations: CalibrationTable = field(default_factory=CalibrationTable)


def write_detectors(workspace: Workspace, run: Run, folder: Path) -> None:
    """Those of the run's tasks that find boxes or, without any, of its first task."""
    every = [run.results(name) for name in run.tasks]
    chosen = [results for results in every if results.task.localize] or every[:1]
    weights: dict[Concept, Floats] = {}
    spatial: dict[Concept, Arrays] = {}
    for results in chosen:
        finder = workspace.finder(results.task, "test")
        for strategy, composites in _list_exported_composites(workspace, results).items():
            finder.train(composites, [strategy], workspace.progress)
            for concept in concepts_of(composites, [strategy], "first", "second", "union"):
                trainer = finder.union_trainer if concept.role == "union" else finder.trainer
                assert trainer
                weights[concept] = trainer.detectors([concept])[0, TEST_FOLD]
            for concept in concepts_of(composites, [strategy], "spatial"):
                spatial[concept] = finder.spatial.model(concept)
    arrays = {"weights": np.array([*weights.values()])} | {
        f"{number}.{name}": np.ascontiguousarray(values)
        for number, model in enumerate(spatial.values())
        for name, values in model.items()
    }
    folder.mkdir()
    (folder / "detectors.safetensors").write_bytes(safetensors.numpy.save(arrays))
    record = _Record(
        FORMAT_VERSION,
        workspace.extractor,
        own_features=bool(workspace.dataset.vectors),
        whole_photos=chosen[0].task.whole_photos,
        words=Vocabulary.of(workspace.labels),
        recommended={
            k: v for own in chosen for k, v in own.composites["recommended"].dropna().items()
        },
        concepts=list(weights),
        spatial=list(spatial),
        calibrations=_fit_calibrations(workspace, run, chosen),
    )
    write_json(folder / "detectors.json", asdict(record))


def _list_exported_composites(workspace: Workspace, results: Results) -> dict[str, list[Composite]]:
    """Return, by strategy, the composites whose detectors `predict` needs to match `locate`.

    These are the measured ones, those for which the strategy is recommended, and every word, from
    which the independent strategy composes any other phrase.
    """
    recommended = results.composites["recommended"].dropna()
    keys = {name: results.measured([name]) for name in results.summary["strategies"]}
    for key, strategy in recommended.items():
        keys.setdefault(strategy, set()).add(key)
    composites = {name: [*map(Composite.from_key, sorted(keys[name]))] for name in keys}
    words = Vocabulary.of(workspace.labels)
    # The independent spatial term depends on the predicate only, so its objects are arbitrary.
    name, predicates = words.objects[0], words.predicates if workspace.has_boxes else ()
    composites["independent"] = [
        *composites.get("independent", ()),
        *_list_word_composites(words),
        *(Composite(name, predicate=word, target=name) for word in predicates),
    ]
    return composites


def _list_word_composites(words: Vocabulary) -> list[Composite]:
    attributes = [Composite(attributes=(word,)) for word in words.attributes]
    return [*map(Composite, words.objects), *attributes]


def _fit_calibrations(workspace: Workspace, run: Run, chosen: list[Results]) -> CalibrationTable:
    """Return the run's calibrations, with those of every word and recommended strategy."""
    words = _list_word_composites(Vocabulary.of(workspace.labels))
    table = CalibrationTable.from_run(workspace, run, [results.task for results in chosen], words)
    for results in chosen:
        for strategy, rows in results.composites.groupby("recommended"):
            composites = [*map(Composite.from_key, rows.index)]
            fitted = resolve_calibrations(workspace, run, results.task, composites, strategy)
            table.fitted.setdefault(strategy, {}).update(
                {composite.key: calibration for composite, calibration in fitted.items()}
            )
    return table


class Detectors:
    """`Detectors(folder)` loads what `composites export` wrote into detectors/."""

    def __init__(self, folder: Path | str) -> None:
        path = Path(folder, "detectors.json")
        if not path.exists():
            raise InputError(f"{folder} holds no exported detectors. Give an export's detectors/.")
        if read_json(path, _Versioned).format_version > FORMAT_VERSION:
            raise InputError(f"{folder} is from a later release. Upgrade Composite Explorer.")
        self._record = read_json(path, _Record)
        with parsing(path := path.with_suffix(".safetensors"), "the detectors' weights"):
            arrays = safetensors.numpy.load_file(path)
            if len(arrays["weights"]) != len(self._record.concepts):
                raise ValueError("they are those of other detectors")
        self._extractor = self._record.extractor
        self._weights = _Weights(self._record.concepts, arrays["weights"])
        self._spatial = _Positions(self._record.spatial, arrays)

    def predict(
        self,
        phrase: str,
        image: Path | str,
        boxes: Sequence[Sequence[float]] | None = None,
        strategy: str = RECOMMENDED,
    ) -> list[dict[str, Any]]:
        """The `boxes` (x1, y1, x2, y2) or their pairs, with probabilities, the best first.

        Without boxes, selective search proposes some, or a whole photo is scored if that is what
        the detectors learnt from.
        """
        composite, strategy = self._chosen(phrase, strategy)
        if self._record.own_features:
            raise InputError(
                "These detectors learnt from your own features. Give those to `score`."
            )
        photo, whole = Photo.from_file(Path(image)), self._record.whole_photos
        if whole and boxes is not None:
            raise InputError("These detectors learnt from whole photos. Leave the boxes out.")
        localize = composite.is_triplet or (boxes is None and not whole)
        candidates = self._candidates(photo, boxes)
        (found,) = self._finder(candidates, localize, [photo]).find([composite], [strategy])
        name = "boxes" if composite.is_triplet else "box"
        ranked_rows, log_scores = found.detections.ranked()
        calibration = self._record.calibrations.get_calibration(composite, strategy)
        probabilities = calibration.compute_probabilities(log_scores).tolist()
        return [
            {name: candidates.boxes[rows].squeeze().tolist(), "probability": probability}
            for rows, probability in zip(ranked_rows, probabilities, strict=True)
        ]

    def score(self, phrase: str, features: Floats, strategy: str = RECOMMENDED) -> Floats:
        """A probability for each row of feature vectors, such as those the study was given."""
        composite, strategy = self._chosen(phrase, strategy)
        features, width = np.asarray(features, np.float32), self._weights.width
        if composite.is_triplet or features.shape[1:] != (width,):
            raise InputError(f"Give a phrase without a relation, and rows of {width} numbers.")
        unit = features / np.linalg.norm(features, axis=1, keepdims=True).clip(1e-12)
        finder = self._finder(_in_one_photo(np.zeros((len(unit), 4), np.float32), unit), False, [])
        (found,) = finder.find([composite], [strategy])
        calibration = self._record.calibrations.get_calibration(composite, strategy)
        return calibration.compute_probabilities(found.detections.score[:, 0])

    def _chosen(self, phrase: str, strategy: str) -> tuple[Composite, str]:
        composite = self._record.words.parse(phrase).composite
        if composite is None:
            raise InputError(f'"{phrase}" is a scene graph. Give one phrase.')
        if strategy == RECOMMENDED:
            strategy = self._record.recommended.get(composite.key, "independent")
        if strategy not in (names := strategy_names(composite.is_triplet)):
            raise InputError(f'There is no strategy "{strategy}". Choose from {", ".join(names)}.')
        return composite, strategy

    def _finder(self, candidates: Candidates, localize: bool, photos: list[Photo]) -> Finder:
        weights = self._weights
        return Finder(
            candidates, localize, weights, weights, self._spatial, self._extractor, photos
        )

    def _candidates(self, photo: Photo, given: Sequence[Sequence[float]] | None) -> Candidates:
        if self._record.whole_photos:
            return describe_photos(self._extractor, [photo], np.array([TEST_FOLD]))
        if given is None:
            SEARCHED_BOXES.fill([photo], silent)
            given = (SEARCHED_BOXES[photo]["boxes"][:SEARCHED] * photo.scale).tolist()
        boxes = np.asarray(given, np.float32)
        if boxes.shape[1:] == (4,):
            boxes = boxes.clip(0, photo.scale)
        if boxes.shape[1:] != (4,) or not (boxes[:, 2:] > boxes[:, :2]).all():
            raise InputError("Give a list of boxes x1, y1, x2, y2 that lie in the photo.")
        if not self._extractor.crops:
            self._extractor.token_maps.fill([photo], silent)
        return _in_one_photo(boxes, self._extractor.regions(photo, boxes))


def _in_one_photo(boxes: Floats, features: Floats) -> Candidates:
    first = np.zeros(len(boxes), np.int64)
    return Candidates(first, first + TEST_FOLD, boxes, first.astype(np.float32), features)


class _Weights(Trainer):
    def __init__(self, concepts: list[Concept], weights: Floats) -> None:
        self._rows, self._stored = _numbered(concepts), weights
        self.width = weights.shape[-1] - 1

    def detectors(self, concepts: Sequence[Concept]) -> Floats:
        rows = [_position(self._rows, concept) for concept in concepts]
        return np.repeat(self._stored[rows, None], FOLDS + 1, axis=1)


class _Positions(SpatialTerms):
    def __init__(self, concepts: list[Concept], arrays: Arrays) -> None:
        self._numbers, self._stored = _numbered(concepts), arrays

    def model(self, concept: Concept) -> Arrays:
        start = f"{_position(self._numbers, concept)}."
        return {k.removeprefix(start): v for k, v in self._stored.items() if k.startswith(start)}


def _numbered(concepts: list[Concept]) -> dict[Concept, int]:
    return {concept: number for number, concept in enumerate(concepts)}


def _position(concepts: dict[Concept, int], concept: Concept) -> int:
    if concept not in concepts:
        raise InputError(
            f'No detector for "{concept.phrase}" was exported. Try the independent strategy, or '
            "train the phrase and export again."
        )
    return concepts[concept]
