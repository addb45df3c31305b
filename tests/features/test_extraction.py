import numpy as np
import pytest
import timm
from PIL import Image

from composite_core import Settings
from composite_core.datasets.boxes import pairwise_iou
from composite_core.errors import InputError, ModelError
from composite_core.features.backbone import Backbone
from composite_core.features.extraction import Extractor
from composite_core.features.photos import Photo, PhotoCache
from composite_core.features.selective_search import search

SQUARES = np.array([[20, 20, 80, 80], [200, 100, 260, 160], [120, 20, 180, 80]], np.float32)


@pytest.fixture
def photo(tmp_path):
    picture = Image.new("RGB", (300, 200), "white")
    for box, colour in zip(SQUARES.astype(int).tolist(), ("red", "red", "blue"), strict=True):
        picture.paste(colour, box)
    picture.save(tmp_path / "squares.png")
    return Photo.from_file(tmp_path / "squares.png")


@pytest.mark.parametrize(
    "extractor",
    [
        Extractor(Settings.backbone, 224),
        Extractor("resnet18.a1_in1k", 448),
        Extractor("resnet18.a1_in1k", 224, crops=True),
    ],
    ids=["transformer", "convolutional", "crops"],
)
@pytest.mark.model
def test_boxes_of_like_things_have_nearer_vectors(photo, extractor):
    red, also_red, white = extractor.regions(photo, np.vstack([SQUARES[:2], [20, 120, 80, 180]]))
    assert np.linalg.norm(red) == pytest.approx(1, abs=1e-3)
    assert red @ also_red > red @ white


@pytest.fixture
def without_weights(monkeypatch):
    create = timm.create_model
    monkeypatch.setattr(timm, "create_model", lambda name, pretrained, **rest: create(name, **rest))


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("swin_tiny_patch4_window7_224", (10, 14, 768)),
        ("vit_small_patch14_reg4_dinov2", (21, 32, 384)),
        ("resmlp_12_224", (14, 14, 384)),
    ],
)
def test_any_layout_of_tokens_becomes_rows_columns_and_channels(
    without_weights, photo, name, shape
):
    backbone = Backbone(name)
    size = backbone.input_size(photo.width, photo.height, 448)
    assert backbone.token_maps([photo.open()], size).shape[1:] == shape


@pytest.mark.slow
def test_vgg_gives_its_fc7_layer(without_weights, photo):
    assert Backbone("vgg16.tv_in1k").vectors([photo.open()]).shape == (1, 4096)


def test_an_unknown_model_is_the_users_mistake():
    with pytest.raises(InputError, match='no pretrained model "vgg99"'):
        Backbone("vgg99")


def test_a_failed_download_says_what_to_do(monkeypatch):
    def offline(*args, **kwargs):
        raise ConnectionError

    monkeypatch.setattr(timm, "create_model", offline)
    with pytest.raises(ModelError, match="Check the connection and try again"):
        Backbone(Settings.backbone)


def test_a_photo_that_changed_is_not_described_under_its_old_digest(photo):
    Image.new("RGB", (300, 200), "black").save(photo.path)
    with pytest.raises(InputError, match="has changed since it was imported"):
        photo.open()


def test_stopped_work_resumes_with_the_photos_that_are_left(tmp_path):
    photos = [Photo("", f"{tmp_path}{number}", 1, 1) for number in range(30)]
    made = PhotoCache(
        "test", 0, "Working", lambda: lambda batch: [{"a": np.ones(1)} for _ in batch]
    )

    def stop_early(stage, done, total):
        if done >= 10:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        made.fill(photos, stop_early)
    assert 0 < len(made.missing(photos)) <= 20
    made.fill(photos)
    assert made.missing(photos) == []


def test_selective_search_finds_the_squares_the_same_way_each_time(photo):
    boxes = search(photo)["boxes"]
    assert (pairwise_iou(SQUARES, boxes * photo.scale).max(axis=1) > 0.8).all()
    np.testing.assert_array_equal(boxes, search(photo)["boxes"])
