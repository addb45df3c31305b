import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from composite_core import CompositeError, Settings
from composite_core.features.candidates import describe_photos
from composite_core.features.extraction import Extractor
from composite_core.features.photos import Photo
from composite_core.features.precision import get_precision
from composite_core.features.pretrained import PINNED_REVISIONS
from composite_core.features.proposals import get_detr_boxes
from composite_core.storage.cache import digest

EXTRACTOR = Extractor(Settings.backbone, Settings.size)


def compute_keys():
    networks = EXTRACTOR.token_maps, EXTRACTOR.whole_photos, get_detr_boxes()
    return {digest("boxes", EXTRACTOR.key), *(digest(n.kind, n.settings) for n in networks)}


def test_every_key_depends_on_the_precision(monkeypatch):
    monkeypatch.setenv("COMPOSITES_PRECISION", "float32")
    keys = compute_keys()
    assert keys == compute_keys()
    monkeypatch.setenv("COMPOSITES_PRECISION", "bfloat16")
    assert keys.isdisjoint(compute_keys())


def test_every_key_depends_on_the_revision(monkeypatch):
    keys = compute_keys()
    for repository in PINNED_REVISIONS:
        monkeypatch.setitem(PINNED_REVISIONS, repository, "0" * 40)
    assert keys.isdisjoint(compute_keys())


def test_an_unknown_precision_is_refused(monkeypatch):
    monkeypatch.setenv("COMPOSITES_PRECISION", "half")
    with pytest.raises(CompositeError, match='COMPOSITES_PRECISION cannot be "half"'):
        get_precision()


def test_computing_a_key_does_not_import_torch():
    program = (
        "import sys; from composite_core.features.extraction import Extractor;"
        "Extractor('resnet18', 224).key; sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_whole_image_vectors_of_one_size_are_not_served_for_another(tmp_path, monkeypatch):
    class DecodedWidth:
        def vectors(self, images):
            return np.float32([[image.width] for image in images])

    monkeypatch.setenv("COMPOSITES_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(Extractor, "_network", lambda _: DecodedWidth())
    Image.new("RGB", (896, 896)).save(tmp_path / "image.jpg")
    photos, folds = [Photo.from_file(tmp_path / "image.jpg")], np.zeros(1, int)
    widths = [
        describe_photos(Extractor("width", size), photos, folds).features.item()
        for size in (112, 448)
    ]
    assert widths == [112, 448]
