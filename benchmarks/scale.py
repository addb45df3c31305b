"""The paper's scale on generated photos, and ten times its regions with given features."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import generated, whole_runs
from benchmarks.isolated import Cost, composites
from benchmarks.measuring import Ratio
from composite_core import Study

PAPER = "generated"
SIZE = 224
"""Half the default, and without DETR. What follows the networks is as large as by default."""
SAMPLE = generated.PAIRS // 10


def paper(folder: Path) -> list[Ratio]:
    generated.write_photos(folder)
    composites("import", folder, "--name", PAPER)
    tasks = "object_attribute", "triplet"
    options = "--size", SIZE, "--proposer", "head", *(f"--task={task}" for task in tasks)
    cost, note = whole_runs.first_run(PAPER, *options)
    study = Study(PAPER)
    counts = [study.results(task).summary["validated"] for task in tasks]
    work = "A run on {:,} generated photos: {:,} composites and {:,} triplets"
    return [
        Ratio(
            work.format(generated.PHOTOS, *counts),
            f"forward passes at {SIZE} px",
            cost.seconds,
            whole_runs.forward_seconds(study)[0],
            "under 6 GB",
            note,
            cost.peak,
        )
    ]


def tenfold() -> list[Ratio]:
    """The statistics of every composite, and the validation of a tenth of them."""
    small, large = _given(generated.PHOTOS), _given(10 * generated.PHOTOS)
    regions = 2 * generated.RELATIONS_PER_PHOTO * generated.PHOTOS
    return [
        Ratio(
            f"`{verb}` of {10 * regions:,} regions with given features",
            f"{regions:,} regions",
            large[verb].seconds,
            small[verb].seconds,
            "at most 12 times, under 12 GB",
            peak=large[verb].peak,
        )
        for verb in small
    ]


def _given(photos: int) -> dict[str, Cost]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        generated.write_features(source := folder / "source", photos)
        features = "--features", source / "features.npz"
        return {
            "import": composites(
                "import", source / "labels.csv", "--name", PAPER, *features, folder=folder
            ),
            "run": composites("run", PAPER, "--sample", SAMPLE, folder=folder),
        }
