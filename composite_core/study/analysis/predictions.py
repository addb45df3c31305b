"""Another model's predictions, kept in the study as a named run.

predictions/NAME/predictions.json   the task, the splits and concepts covered, what was skipped
predictions/NAME/scores.parquet     concept (a composite's key), image, region, boxes, score

A covered image without any prediction has one row with a blank concept. A record without the key
`images` has no such rows, and covers its splits whole.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec import Struct

from composite_core.arrays import Mask
from composite_core.composites import Composite
from composite_core.datasets.formats.files import read_json as read_typed_json
from composite_core.datasets.formats.format import split_in_name
from composite_core.datasets.formats.sheets import Names, Sheet, read_sheet
from composite_core.datasets.formats.table_boxes import BOX_NAMES, read_boxes
from composite_core.datasets.labels import Labels
from composite_core.datasets.tables import BOX_COLUMNS, Dataset
from composite_core.errors import InputError
from composite_core.localization.limits import MAX_DETECTIONS
from composite_core.localization.phrases import Vocabulary
from composite_core.storage.atomic import read_json, write_json, writing
from composite_core.study.analysis.coverage import Coverage, infer_covered_images
from composite_core.study.analysis.ids import KEY_COLUMNS, photo_ids
from composite_core.study.analysis.predicted_boxes import FRAME_DEFAULTS, transform_predicted_boxes
from composite_core.study.editing.log import now
from composite_core.study.pipeline.measuring import TARGET_COLUMNS
from composite_core.study.store import Store, checked_name

_LONG: Names = {
    "phrase": ("phrase", "word", "category", "category_name", "class", "label"),
    "score": ("score", "probability", "confidence"),
}
_NAMED = 5


class _Result(Struct):
    image_id: int | str
    category_id: int | str
    bbox: tuple[float, float, float, float]
    score: float


class _Category(Struct):
    id: int | str
    name: str


class _Image(Struct):
    id: int | str
    file_name: str
    source_id: str = ""
    width: float | None = None
    height: float | None = None


class _Names(Struct):
    categories: list[_Category]
    images: list[_Image] | None = None


@dataclass(frozen=True)
class _ParsedFile:
    """The predictions, the image names in the file that holds them, and those in its COCO file."""

    rows: pd.DataFrame
    image_names: pd.Series
    listed_names: pd.Series


def prediction_records(store: Store) -> dict[str, dict[str, Any]]:
    paths = sorted(store.folder.glob("predictions/[!.]*/predictions.json"))
    return {path.parent.name: read_json(path) for path in paths}


def read_scores(store: Store, name: str) -> pd.DataFrame:
    scores = pd.read_parquet(_get_scores_path(store, name))
    return scores[scores["concept"] != ""]


def read_coverage(store: Store, labels: Labels, split_images: Mask, *models: object) -> Coverage:
    """Return the part of `split_images` that all `models` cover. A run's number covers all."""
    coverage, records = Coverage.from_images(labels, split_images), prediction_records(store)
    for model in models:
        if isinstance(model, str) and "images" in records.get(model, {}):
            scores = pd.read_parquet(_get_scores_path(store, model), columns=["image", "region"])
            coverage &= Coverage.from_scores(labels, scores)
    return coverage


def _get_scores_path(store: Store, name: str) -> Path:
    return store.folder / "predictions" / name / "scores.parquet"


def import_predictions(
    store: Store, path: Path, name: str, categories: Path | None
) -> dict[str, Any]:
    folder = store.folder / "predictions" / checked_name(name, "predictions")
    _check_name_is_free(folder)
    dataset = store.dataset
    is_coco = path.suffix.lower() == ".json"
    parsed = _read_coco(path, categories, dataset) if is_coco else _read_table(path)
    _check_numbers(parsed.rows, path)
    task, rows = _located(parsed.rows, dataset)
    rows, transform_notices = transform_predicted_boxes(rows, dataset)
    named_ids = rows["image"].dropna()
    vocabulary = Vocabulary.of(store.labels_after(store.edits))
    keys = {text: _key(vocabulary, text, task) for text in rows["phrase"].unique()}
    rows["concept"] = rows["phrase"].map(keys)
    skipped = [
        _skipped(rows.loc[rows[found].isna(), given], why)
        for found, given, why in (
            ("image", "place", "name no photo or region of this study"),
            ("covers", "row", "have a box that covers nothing of the photo"),
            ("concept", "phrase", "name no word or phrase that this kind of prediction can have"),
        )
        if rows[found].isna().any()
    ]
    rows = rows.dropna(subset=["image", "covers", "concept"])
    rows = rows.drop(columns=["phrase", "place", "row", "covers"])
    if rows.empty:
        hint = " Give the COCO file that names the categories too." * (is_coco and not categories)
        raise InputError(f"{path.name} has no prediction for this study. {' '.join(skipped)}{hint}")
    if BOX_COLUMNS[0] not in rows:
        for _, row in rows[rows.duplicated(["concept", "image", "region"])].head(1).iterrows():
            raise InputError(
                f'{path.name} scores "{row["region"] or row["image"]}" twice for '
                f'"{Composite.from_key(row["concept"]).phrase}". Keep one score, or add boxes.'
            )
    probabilities = bool(rows["score"].between(0, 1).all())
    if not probabilities:
        skipped.append("Some scores are outside 0 to 1, so words' scores are not multiplied.")
    covered_ids = rows["image"]
    if BOX_COLUMNS[0] in rows:
        named_ids = pd.concat([named_ids, photo_ids(dataset, parsed.image_names)])
        listed_ids = photo_ids(dataset, parsed.listed_names).dropna()
        covered_ids = infer_covered_images(dataset.images, named_ids, listed_ids)
    covered = dataset.images[dataset.images["id"].isin(covered_ids)]
    image_counts = covered["split"].replace("train", "validation").value_counts()
    empty_ids = covered["id"][~covered["id"].isin(rows["image"])]
    empty_rows = pd.DataFrame({"image": empty_ids, "region": "", "concept": ""})
    record = {
        "created": now(),
        "task": task,
        "rows": len(rows),
        "splits": sorted(image_counts.index, reverse=True),
        "images": image_counts.to_dict(),
        "images_without_predictions": len(empty_ids),
        "max_detections": MAX_DETECTIONS,
        "concepts": sorted(rows["concept"].unique()),
        "probabilities": probabilities,
        "skipped": skipped,
        "changed": transform_notices,
    }
    with store.locked(), writing(folder) as scratch:
        _check_name_is_free(folder)
        scratch.mkdir()
        pd.concat([rows, empty_rows]).to_parquet(scratch / "scores.parquet", index=False)
        write_json(scratch / "predictions.json", record)
    return record


def _check_name_is_free(directory: Path) -> None:
    if (name := directory.name).isdecimal() or directory.exists():
        raise InputError(f'"{name}" is taken, or could be taken for a run. Choose another name.')


def _read_coco(path: Path, categories: Path | None, dataset: Dataset) -> _ParsedFile:
    """Without a file of names, ids are taken to be the study's own ids and words."""
    results = read_typed_json(path, list[_Result])
    names = read_typed_json(categories, _Names) if categories else _Names([])
    words = {str(one.id): one.name for one in names.categories}
    split = split_in_name(categories.stem, categories.parent.name) if categories else ""
    listed = _tabulate_coco_images(names.images or [], split, dataset)
    image_ids = pd.Index([str(result.image_id) for result in results], dtype="str")
    images = listed.reindex(image_ids)
    boxes = np.array([one.bbox for one in results], float).reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    rows = pd.DataFrame(boxes, columns=BOX_COLUMNS).assign(
        row=[f"result {number}" for number in range(1, len(results) + 1)],
        image=images["name"].fillna(image_ids.to_series()).array,
        region="",
        phrase=[words.get(str(one.category_id), str(one.category_id)) for one in results],
        score=np.array([one.score for one in results], float),
        width=images["width"].to_numpy(float),
        height=images["height"].to_numpy(float),
        is_upright=images["is_upright"].fillna(False).to_numpy(bool),
    )
    return _ParsedFile(rows, rows["image"], listed["name"])


def _tabulate_coco_images(images: list[_Image], split: str, dataset: Dataset) -> pd.DataFrame:
    """Return the `name` to look up and the columns of `FRAME_DEFAULTS`, indexed by COCO id.

    Only this program's exports have a `source_id`, and their boxes are upright. A study that was
    imported from several COCO files has the ids SPLIT/ID, which tell equal file names apart.
    """
    file_names = dict(zip(dataset.images["id"], dataset.images["path"], strict=True))

    def get_name(image: _Image) -> str:
        if image.source_id in file_names:
            return image.source_id
        split_id = f"{split}/{image.id}"
        is_same_file = Path(file_names.get(split_id, "")).name == Path(image.file_name).name
        return split_id if is_same_file else image.file_name

    records = {
        str(image.id): (get_name(image), image.width, image.height, bool(image.source_id))
        for image in images
    }
    table = pd.DataFrame.from_dict(records, orient="index", columns=["name", *FRAME_DEFAULTS])
    return table.astype({"name": "str"})


def _read_table(path: Path) -> _ParsedFile:
    """Long, with the columns phrase and score; or wide, with a column of scores per phrase.

    A row with only an image's name says that the model found nothing in that image.
    """
    optional = {**KEY_COLUMNS, **_LONG, **BOX_NAMES, **{name: (name,) for name in TARGET_COLUMNS}}
    sheet = read_sheet(path, {"key": KEY_COLUMNS["image"] + KEY_COLUMNS["region"]}, optional)
    rows = _places(sheet)
    image_names = rows["image"][rows["image"] != ""]
    if _LONG.keys() <= sheet.columns.keys():
        rows = rows.assign(phrase=sheet["phrase"], score=sheet["score"])
        rows = rows[(rows[["phrase", "score"]] != "").any(axis=1)]
    else:
        scores = sheet.cells.drop(columns=list({*sheet.columns.values()}))
        scores = scores.loc[:, scores.apply(pd.to_numeric, errors="coerce").notna().any()]
        cells = scores.melt(var_name="phrase", value_name="score", ignore_index=False)
        rows = rows.join(cells[cells["score"] != ""], how="inner").reset_index(drop=True)
    rows = rows.assign(score=pd.to_numeric(rows["score"], errors="coerce").astype(float))
    return _ParsedFile(rows, image_names, image_names[:0])


def _places(sheet: Sheet) -> pd.DataFrame:
    numbers = "row " + sheet.cells.index.astype("str")
    rows = pd.DataFrame({"row": numbers, "image": sheet["image"], "region": sheet["region"]})
    rows = rows.assign(**FRAME_DEFAULTS)
    boxes = read_boxes(sheet)
    if boxes["given"].any():
        rows[[*BOX_COLUMNS, "width", "height"]] = boxes[[*BOX_COLUMNS, "width", "height"]]
        for name in TARGET_COLUMNS * (TARGET_COLUMNS[0] in sheet.columns):
            rows[name] = pd.to_numeric(sheet[name], errors="coerce").astype(float)
    return rows


def _check_numbers(rows: pd.DataFrame, path: Path) -> None:
    for what, columns in (("score", ["score"]), ("box", BOX_COLUMNS + TARGET_COLUMNS)):
        if (bad := ~np.isfinite(rows.filter(columns).to_numpy(float)).all(axis=1)).any():
            raise InputError(
                f"{path.name}, {rows['row'][bad].iloc[0]}: the {what} is no number "
                f"({bad.sum():,} like this in all). Correct those, or leave them out."
            )


def _located(rows: pd.DataFrame, dataset: Dataset) -> tuple[str, pd.DataFrame]:
    """The task that the columns imply, and the rows with the study's ids for their photos."""
    has_region_vectors = dataset.vectors and dataset.vectors.describe == "regions"
    if BOX_COLUMNS[0] not in rows and (dataset.has_boxes or has_region_vectors):
        image = rows["region"].map(dataset.regions.set_index("id")["image"])
        if image.notna().any():
            task = "region_attribute" if dataset.has_boxes else "image_attribute"
            return task, rows.assign(place=rows["region"], image=image)
    names = rows["image"].where(rows["image"] != "", rows["region"])
    owners = names.map(dataset.regions.set_index("id")["image"]).where(rows["image"] == "")
    rows = rows.assign(place=names, image=photo_ids(dataset, names).fillna(owners), region="")
    if BOX_COLUMNS[0] not in rows:
        return "image_attribute", rows
    if not dataset.has_boxes:
        raise InputError(
            "These predictions have boxes, and the study has none. Score whole photos."
        )
    return "triplet" if TARGET_COLUMNS[0] in rows else "object_attribute", rows


def _key(vocabulary: Vocabulary, text: str, task: str) -> str | None:
    try:
        composite = vocabulary.parse(text).composite
    except InputError:
        return None
    return composite.key if composite and composite.is_triplet == (task == "triplet") else None


def _skipped(values: pd.Series, why: str) -> str:
    named = ", ".join(f'"{value[:60]}"' for value in values.unique()[:_NAMED])
    return f"Skipped {len(values):,} that {why}, such as {named}."
