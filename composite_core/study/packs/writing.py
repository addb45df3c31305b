"""From a study to a pack."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from composite_core.composites import Concept
from composite_core.datasets.images import read_image
from composite_core.datasets.vectors import Vectors
from composite_core.errors import InputError
from composite_core.parallel import in_threads
from composite_core.progress import Progress, track
from composite_core.storage.atomic import writing
from composite_core.storage.scratch import sweep_claims
from composite_core.storage.upkeep import create_temporary_directory
from composite_core.study.packs.copying import Folders, copy_study
from composite_core.study.packs.layout import MANIFEST, PACK_VERSION, PREVIEW_SIDE, Pack, is_pack
from composite_core.study.packs.pictures import picture_file
from composite_core.study.packs.rankings import write_rankings
from composite_core.study.packs.workspace import features_key, true_boxes
from composite_core.study.runs import Run
from composite_core.study.settings import TASKS
from composite_core.study.study import Study
from composite_core.study.workspace import Workspace

PREVIEW_QUALITY = 60


def write_pack(study: Study, to: Path, progress: Progress) -> None:
    if to.suffix.lower() != ".zip":
        raise InputError(f"A pack is a zip file, so {to.name} must end in .zip.")
    if to.exists() and not is_pack(to):
        raise InputError(f"{to} exists, and is not a pack. Choose another name.")
    with packing(study, to, progress) as pack:
        _write_previews(study, pack, progress)


@contextmanager
def packing(study: Study, to: Path, progress: Progress) -> Iterator[Pack]:
    """Yield the pack as a folder, with all but pictures. On success it is zipped into `to`."""
    with study.working(progress), create_temporary_directory("packs") as directory:
        run, pack = study.find_run(), Pack(directory)
        if run.record.get("imported") not in (None, study.imported.digest):
            raise InputError(f'"{study.name}" has other photos than its results. Run it first.')
        folders = copy_study(study, pack.study_folder)
        _write_features(study, run, pack, folders, progress)
        manifest = {
            "pack_version": PACK_VERSION,
            "run": run.number,
            "settings": asdict(run.settings),
            "features": features_key(study.imported),
            "cut_rankings": write_rankings(study, run, pack, progress),
        }
        yield pack
        _zip(pack.study_folder, manifest, to, progress)


def _write_features(
    study: Study, run: Run, pack: Pack, folders: Folders, progress: Progress
) -> None:
    """In half precision, as the backbone's own output is kept. The user's own are in the tables."""
    if study.imported.vectors:
        return
    wanted = {
        "regions": study.record["has_boxes"],
        "relations": "triplet" in run.tasks,
        "photos": "image_attribute" in run.tasks,
    }
    versions = [study.workspace(run.settings, progress, e) for e in {run.edits, study.edits}]
    for kind in filter(wanted.get, wanted):
        ids = pd.concat([true_boxes(one.labels, kind)[0] for one in versions]).map(folders.hidden)
        matrix = np.concatenate([_features(one, kind).astype(np.float16) for one in versions])
        first = ~ids.duplicated().to_numpy()
        (pack.folder / kind).mkdir(parents=True)
        Vectors.of(kind, ids[first], matrix[first]).save(pack.folder / kind)


def _features(workspace: Workspace, kind: str) -> np.ndarray:
    """In the order of `true_boxes`."""
    if kind == "photos":
        candidates = workspace.candidates(TASKS["image_attribute"])
        return candidates.features[np.argsort(candidates.image)]
    concept = Concept(role="union") if kind == "relations" else Concept()
    positions = np.arange(len(true_boxes(workspace.labels, kind)[0]))
    return workspace.truth_features(TASKS["region_attribute"], concept, positions)


def _write_previews(study: Study, pack: Pack, progress: Progress) -> None:
    """They are made of pixels alone, so they tell nothing of a camera or a place."""
    images = study.imported.images.drop_duplicates("digest")
    photos = [*images.loc[images["digest"] != "", ["path", "digest"]].itertuples(index=False)]

    def write(photo: tuple[str, str]) -> None:
        picture = read_image(picture_file(study.packed, *photo), at_least=PREVIEW_SIDE)
        picture.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE))
        picture.info.clear()
        pack.preview(photo[1]).parent.mkdir(parents=True, exist_ok=True)
        picture.save(pack.preview(photo[1]), quality=PREVIEW_QUALITY, method=2)

    steps = track(photos, "Shrinking photos", progress)
    list(zip(steps, in_threads(write, photos), strict=True))


def _zip(folder: Path, manifest: dict[str, object], to: Path, progress: Progress) -> None:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    sweep_claims(to.parent)
    with writing(to) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(MANIFEST, json.dumps(manifest | {"files": len(files) + 1}))
        for path in track(files, "Writing the pack", progress):
            archive.write(path, path.relative_to(folder).as_posix())
