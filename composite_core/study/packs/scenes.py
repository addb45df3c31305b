"""Drawing any one scene of the ready-made demo, without those before it.

All scenes draw on one random stream. pack/scenes.json tells how far each took it, and which
objects it was dealt. A photo's bytes may differ between platforms, but its boxes do not.
"""

from copy import copy, deepcopy
from functools import lru_cache
from pathlib import Path
from random import Random

from composite_core.datasets.demo.cast import Dealer
from composite_core.datasets.demo.scenes import draw_scene
from composite_core.progress import Progress, track
from composite_core.storage.atomic import read_json, write_json
from composite_core.study.packs.layout import Pack
from composite_core.study.packs.ready_made import SCENES, SEED

_FILE = "scenes.json"
_WORD_BITS, _STATE_WORDS = 32, 624
"""Of the Mersenne Twister, whose state ends with its place among those words."""


def write_scenes(pack: Pack) -> None:
    rng = Random(SEED)
    dealer, scenes = Dealer(rng), []
    for _ in range(SCENES):
        before = copy(rng)
        objects = [figure.name for figure in draw_scene(dealer, rng).figures]
        scenes.append({"words": _catch_up(before, rng), "objects": objects})
    write_json(pack.folder / _FILE, scenes)


def draw_photo(pack: Pack, path: Path) -> None:
    """Unless it is there."""
    if not path.exists() and (start := _starts(pack).get(path)):
        draw_scene(*deepcopy(start)).save(path)


def draw_photos(pack: Pack, progress: Progress) -> None:
    missing = [path for path in _paths(pack) if not path.exists()]
    for path in track(missing, "Drawing the demo's scenes", progress):
        draw_photo(pack, path)


def _paths(pack: Pack) -> list[Path]:
    return [pack.study_folder / "photos" / f"scene_{number:04d}.jpg" for number in range(SCENES)]


@lru_cache(maxsize=2)
def _starts(pack: Pack) -> dict[Path, tuple[Dealer, Random]]:
    rng = Random(SEED)
    dealer, starts = Dealer(rng), {}
    for path, scene in zip(_paths(pack), read_json(pack.folder / _FILE), strict=True):
        starts[path] = deepcopy(dealer), copy(rng)
        rng.getrandbits(_WORD_BITS * scene["words"])
        for name in scene["objects"]:
            dealer.look(name)
    return starts


def _catch_up(behind: Random, ahead: Random) -> int:
    """How many words the stream has to go."""
    words = (ahead.getstate()[1][-1] - behind.getstate()[1][-1]) % _STATE_WORDS
    behind.getrandbits(_WORD_BITS * words)
    while behind.getstate() != ahead.getstate():
        behind.getrandbits(_WORD_BITS * _STATE_WORDS)
        words += _STATE_WORDS
    return words
