"""Generated labelled photos with a long tail of phrases, at the size of the paper's data set.

An object is a coloured letter, an attribute the stripes behind it, and a predicate a usual
offset between two objects. So detectors have something to learn, as they have on real photos.
"""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

from composite_core.arrays import Floats, Ints, Mask

PHOTOS, PAIRS, TRIPLETS = 5_000, 2_300, 4_000
OBJECTS, ATTRIBUTES, PREDICATES = 266, 145, 68
RELATIONS_PER_PHOTO = 9
WIDTH, HEIGHT = 448, 448
DIMENSIONS = 768
_LETTERS = "AOXHSEKMRTUZ4#@&%?8+=/GWY7L*3$"
_COLOURS = (
    "black",
    "red",
    "blue",
    "green",
    "magenta",
    "orange",
    "cyan",
    "brown",
    "lime",
    "yellow",
    "pink",
    "gray",
)
_FEWEST = 6
"""Each phrase's training examples. A few may share a photo, and a composite needs four photos."""


def labels(photos: int = PHOTOS) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Regions and relations. Every fifth photo is for testing. Any size has as many phrases."""
    random = np.random.default_rng(0)
    triplets = _distinct(random, TRIPLETS, OBJECTS, PREDICATES, OBJECTS)
    offsets = random.choice([-1, 1], (PREDICATES, 1)) * random.uniform(
        (34, -30), (40, 30), (PREDICATES, 2)
    )
    photo = np.repeat(np.arange(photos), RELATIONS_PER_PHOTO)
    training = photo % 5 > 0
    chosen = _long_tail(random, TRIPLETS, len(photo))
    sure = random.permutation(np.flatnonzero(training))[: _FEWEST * TRIPLETS]
    chosen[sure] = np.arange(len(sure)) % TRIPLETS
    subject, predicate, target = triplets[chosen].T

    # Each relation has a cell of its own, with the subject on one side and the object on the other.
    cell = np.arange(len(photo)) % RELATIONS_PER_PHOTO
    middle = (np.column_stack([cell % 3, cell // 3]) + 0.5) * (WIDTH / 3, HEIGHT / 3)
    offset = offsets[predicate] + random.normal(0, 3, middle.shape)
    centres = np.vstack([middle - offset, middle + offset])
    halves = random.uniform(28, 38, centres.shape)
    boxes = np.hstack([centres - halves, centres + halves]).clip(0, (WIDTH, HEIGHT) * 2)
    names, training = np.concatenate([subject, target]), np.tile(training, 2)
    regions = pd.DataFrame(boxes.astype(int), columns=["x1", "y1", "x2", "y2"]).assign(
        id=np.arange(len(names)),
        photo=np.tile(photo, 2),
        name=names,
        word=_attributes(random, names, training),
        split=np.where(training, "train", "test"),
    )
    ends = np.arange(len(names)).reshape(2, -1)
    verbs = [f"verb{number}" for number in predicate]
    return regions, pd.DataFrame({"subject": ends[0], "predicate": verbs, "object": ends[1]})


def write_photos(folder: Path, photos: int = PHOTOS) -> None:
    """A folder that can be imported as it is."""
    regions, relations = labels(photos)
    folder.mkdir(parents=True)
    _table(regions).to_csv(folder / "labels.csv", index=False)
    relations.to_csv(folder / "relations.csv", index=False)
    random = np.random.default_rng(1)
    for number, own in regions.groupby("photo"):
        picture = Image.fromarray(random.integers(170, 230, (2, 2, 3), np.uint8))
        picture = picture.resize((WIDTH, HEIGHT))
        for x1, y1, x2, y2, name, word in own[["x1", "y1", "x2", "y2", "name", "word"]].to_numpy():
            picture.paste(_tile(name, word).resize((x2 - x1, y2 - y1)), (x1, y1))
        picture.save(folder / f"{number}.jpg")


def write_features(folder: Path, photos: int) -> None:
    """labels.csv and features.npz, with a vector for each region and no photos."""
    regions, _ = labels(photos)
    folder.mkdir(parents=True)
    _table(regions).to_csv(folder / "labels.csv", index=False)
    random = np.random.default_rng(1)

    def vectors(count: int) -> Floats:
        return random.standard_normal((count, DIMENSIONS), np.float32)

    names, words = 0.4 * vectors(OBJECTS), 0.25 * vectors(ATTRIBUTES + 1)
    matrix = np.empty((len(regions), DIMENSIONS), np.float32)
    for _, own in regions.groupby(regions.index // 10_000):
        matrix[own.index] = vectors(len(own)) + names[own["name"]] + words[own["word"]]
    np.savez(folder / "features.npz", ids=regions["id"].to_numpy(), features=matrix)


def _table(regions: pd.DataFrame) -> pd.DataFrame:
    return regions.drop(columns=["photo", "name", "word"]).assign(
        image=regions["photo"].map("{}.jpg".format),
        object=regions["name"].map("thing{}".format),
        attributes=regions["word"].map("word{}".format).where(regions["word"] >= 0, ""),
    )


def _attributes(random: np.random.Generator, names: Ints, training: Mask) -> Ints:
    """A word for each region, or -1. Only the commonest pairs of name and word are kept."""
    words = _long_tail(random, ATTRIBUTES, len(names))
    pairs = names * ATTRIBUTES + words
    commonest = np.argsort(-np.bincount(pairs[training]), kind="stable")[:PAIRS]
    return np.where(np.isin(pairs, commonest), words, -1)


def _long_tail(random: np.random.Generator, kinds: int, count: int) -> Ints:
    weights = 1 / np.arange(2, kinds + 2)
    return random.choice(kinds, count, p=weights / weights.sum())


def _distinct(random: np.random.Generator, count: int, *kinds: int) -> Ints:
    drawn = pd.DataFrame([_long_tail(random, own, 4 * count) for own in kinds]).T
    return np.asarray(drawn.drop_duplicates()[:count])


@cache
def _tile(name: int, word: int) -> Image.Image:
    tile = Image.new("RGB", (64, 64), _COLOURS[word % len(_COLOURS)] if word >= 0 else "white")
    pen = ImageDraw.Draw(tile)
    if word >= 0:
        step, upright = 8 + 3 * (word // len(_COLOURS) // 2), word // len(_COLOURS) % 2
        for at in range(0, 64, step):
            pen.line((at, 0, at, 64) if upright else (0, at, 64, at), "white", 3)
    letter, colour = _LETTERS[name % len(_LETTERS)], _COLOURS[name // len(_LETTERS)]
    pen.text((32, 32), letter, colour, anchor="mm", font_size=60, stroke_width=2)
    return tile
