"""Labels in the two formats that import again: our CSV, and COCO JSON."""

import json
from typing import Any

import pandas as pd

from composite_core.datasets.formats.lists import list_cell
from composite_core.datasets.tables import BOX_COLUMNS, REGION_COLUMNS, Dataset
from composite_core.datasets.wildcards import expand_wildcards, get_attribute_names
from composite_core.study.exports.coco_results import coco_boxes
from composite_core.study.exports.image_names import compute_image_names
from composite_core.study.exports.tables import table_bytes


def csv_files(dataset: Dataset) -> dict[str, bytes]:
    """By file name. A photo without regions keeps a row of its own."""
    regions, images = dataset.regions, _tabulate_images(dataset).set_index("id")
    yes, unknown = _list_attributes(dataset)
    stated = regions[REGION_COLUMNS].assign(
        attributes=regions["id"].map(yes.map(list_cell)),
        unknown=regions["id"].map(unknown.map(list_cell)),
        ignore=regions["ignore"].map({True: "yes", False: ""}),
    )
    own = regions.drop(columns=[*stated, "split", "group"], errors="ignore")
    rows = pd.concat([stated, own], axis=1).drop(columns=[] if dataset.has_boxes else BOX_COLUMNS)
    empty = pd.DataFrame({"image": images.index.difference(rows["image"])})
    rows = pd.concat([rows, empty]).join(images[["split", "group"]], on="image")
    rows["image"] = rows["image"].map(images["file_name"])
    tables = {"labels.csv": rows, "relations.csv": dataset.relations}
    return _encode_tables(tables | {"parents.csv": _tabulate_parents(dataset)})


def coco_files(dataset: Dataset) -> dict[str, bytes]:
    """By file name: one per split, and parents.csv. COCO has no place for relations."""
    names = sorted(dataset.regions["object"].unique())
    category = {name: number for number, name in enumerate(names, start=1)}
    yes, unknown = (lists.to_dict() for lists in _list_attributes(dataset))

    def get_attribute_fields(region: str) -> dict[str, list[str]]:
        fields = {"attributes": yes.get(region, [])}
        return fields | {"unknown_attributes": unknown[region]} if region in unknown else fields

    files = _encode_tables({"parents.csv": _tabulate_parents(dataset)})
    for split, photos in _tabulate_images(dataset).groupby("split"):
        regions = dataset.regions[dataset.regions["image"].isin(photos["id"])]
        photo_id, region_id = _numbered(photos["id"]), _numbered(regions["id"])
        boxes = coco_boxes(regions[BOX_COLUMNS].to_numpy())
        content: dict[str, Any] = {
            "info": {"description": f"Corrected labels of the {split} photos"},
            "images": [
                {"id": photo_id[row.id], "source_id": row.id, "source_group": row.group,
                 "file_name": row.file_name, "width": row.width, "height": row.height}
                for row in photos.itertuples()
            ],
            "categories": [{"id": number, "name": name} for name, number in category.items()],
            "annotations": [
                {"id": region_id[row.id], "source_id": row.id, "image_id": photo_id[row.image],
                 "category_id": category[row.object], "bbox": box, "area": box[2] * box[3],
                 "iscrowd": int(row.ignore), **get_attribute_fields(row.id)}
                for row, box in zip(regions.itertuples(), boxes, strict=True)
            ],
        }  # fmt: skip
        files[f"instances_{split}.json"] = json.dumps(content).encode()
    return files


def _tabulate_images(dataset: Dataset) -> pd.DataFrame:
    """Return the images with the `file_name`, `split` and `group` to export.

    The source's validation images are "val" again, unless an import would then test on them. An
    image that is a group by itself, under its own id, has a blank group.
    """
    images = dataset.images
    is_validation = (images["split"] == "train") & (images["source_split"] == "val")
    is_validation &= (images["split"] == "test").any()
    is_ungrouped = (images["group"] == images["id"]) & ~images["group"].duplicated(keep=False)
    return images.assign(
        file_name=compute_image_names(dataset),
        split=images["split"].mask(is_validation, "val"),
        group=images["group"].mask(is_ungrouped, ""),
    )


def _tabulate_parents(dataset: Dataset) -> pd.DataFrame:
    """Return each word's direct parent, which `dataset.parents` lists first among its ancestors."""
    return pd.DataFrame() if dataset.parents is None else dataset.parents.drop_duplicates("word")


def _encode_tables(tables: dict[str, pd.DataFrame]) -> dict[str, bytes]:
    # The importer strips a space, and to a spreadsheet it makes a formula text.
    return {name: table_bytes(table, "csv", " ") for name, table in tables.items() if len(table)}


def _list_attributes(dataset: Dataset) -> tuple[pd.Series, pd.Series]:
    """Return the lists of "yes" and of "unknown" attribute names, indexed by region id.

    Neither format can state an exception to a wildcard, so it is expanded for a region with a "no".
    """
    attributes = dataset.attributes
    has_negative = attributes["region"].isin(attributes["region"][attributes["label"] == "no"])
    expanded = expand_wildcards(attributes[has_negative], get_attribute_names(attributes))
    attributes = pd.concat([attributes[~has_negative], expanded], ignore_index=True)

    def list_names(label: str) -> pd.Series:
        rows = attributes[attributes["label"] == label]
        return rows["attribute"].astype(object).groupby(rows["region"]).agg(list).astype(object)

    return list_names("yes"), list_names("unknown")


def _numbered(ids: pd.Series) -> dict[str, int]:
    """COCO wants numbers. Ids that came as numbers, with or without their split, get them back."""
    own = ids.str.extract(r"^(?:[^/]*/)?([1-9]\d{0,14}|0)$")[0]
    own = own.mask(own.duplicated()).astype("Int64")
    spare = own.isna().cumsum() + own.fillna(0).to_numpy(int).max(initial=0)
    return dict(zip(ids, own.fillna(spare).tolist(), strict=True))
