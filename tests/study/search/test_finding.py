import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from composite_core import Study
from composite_core.composites import Composite, Concept
from composite_core.datasets.boxes import iou
from composite_core.errors import InputError
from composite_core.features.photos import Photo
from composite_core.study.search.comparing import boxes_of
from composite_core.study.search.finding import UPLOAD_SIDE, Search, keep_upload
from composite_core.study.settings import TASKS


@pytest.fixture(scope="module")
def search(small_demo):
    return Search(small_demo, small_demo.find_run())


def commonest(search, task):
    return Composite.from_key(search.run.results(task).composites["test_instances"].idxmax())


@pytest.mark.parametrize("task", ["object_attribute", "triplet"])
def test_right_detections_lie_on_the_true_boxes(search, task):
    composite = commonest(search, task)
    comparison = search.compare(composite)
    assert comparison.instances == search.row(composite)["test_instances"]
    image = comparison.photos("best")[0]
    shown = comparison.shown(comparison.answer, image)
    assert shown["outcome"].iloc[0] == "right"
    assert iou(boxes_of(shown)[0], comparison.truth[image]).min(axis=1).max() >= 0.5


def test_an_upload_of_a_test_photo_gets_that_photos_box(search):
    composite = commonest(search, "object_attribute")
    comparison = search.compare(composite)
    image = comparison.photos("best")[0]
    photo = keep_upload(Path(search.photos[image].path).read_bytes(), "mine.jpg")
    best = search.locate(composite, comparison.answer, photo)[0]
    assert iou(np.array(best["box"]), comparison.truth[image][:, 0]).max() >= 0.5


def test_a_phrase_never_seen_together_is_found_by_its_parts(search):
    labels = search.labels
    unseen = next(
        one
        for one in (Composite(o, (a,)) for o in labels.objects for a in labels.attributes)
        if not (labels.of(one.whole) > 0).any()
    )
    comparison = search.compare(unseen)
    assert list(comparison.detections) == ["independent"]
    assert comparison.orders == ["false_alarms"]


def test_every_example_and_own_graph_reads_back(search):
    assert any(search.vocabulary.parse(text).composite is None for text in search.examples)
    for image in search.graph_photos:
        graph, _ = search.own_graphs[image]
        assert search.vocabulary.parse(graph.text).phrases == graph.phrases
        assert search.labelled(graph, image) == len(graph.phrases)


def test_a_photo_ranks_high_for_its_own_graph(search):
    places = []
    for image in search.graph_photos[:5]:
        ranking = search.rank(search.own_graphs[image][0], "recommended")
        places.append([one["image"] for one in ranking].index(image))
    assert len(ranking) == len(search.photos) > 15
    assert np.median(places) <= 2


def test_evidence_peaks_on_the_object(search):
    inside = []
    for name in search.study.dataset.regions["object"].value_counts().index[:5]:
        word = Composite(name)
        for image, boxes in search.compare(word).truth.items():
            photo = search.photos[image]
            heat = search.evidence(word, ["independent"], photo)["independent"][Concept(name)]
            row, column = np.unravel_index(heat.argmax(), heat.shape)
            peak = (np.array([column, row]) + 0.5) / heat.shape[::-1] * (photo.width, photo.height)
            inside.append(((boxes[:, 0, :2] <= peak) & (peak <= boxes[:, 0, 2:])).all(axis=1).any())
    assert len(inside) > 30 and np.mean(inside) >= 0.75


@pytest.mark.model
def test_a_study_without_boxes_maps_evidence_and_keeps_no_tokens(tmp_path, monkeypatch):
    monkeypatch.setenv("COMPOSITES_HOME", str(tmp_path))
    monkeypatch.setenv("COMPOSITES_CACHE", str(tmp_path / "cache"))
    rows = []
    for number in range(24):
        colour = ("red", "blue")[number % 2]
        pixels = np.random.default_rng(number).integers(90, 160, (64, 64, 3), np.uint8)
        picture = Image.fromarray(pixels)
        picture.paste(colour, (number, 8, number + 30, 40))
        picture.save(path := tmp_path / f"{number}.png")
        rows.append({"image": path.name, "object": "tile", "attributes": colour})
    study = Study.import_data(pd.DataFrame(rows), "whole", images=tmp_path)
    study.run()
    photo = Photo.from_file(path)
    heat = study.searcher().evidence("blue tile", ["joint"], photo)["joint"]
    workspace, concept = study.workspace(), Concept("tile", ("blue",))
    weights = workspace.trainer(TASKS["image_attribute"]).detectors([concept])[0, -1, :-1]
    vector = workspace.extractor.whole_photos[photo]["vector"]
    half = len(vector) // 2
    assert np.sign(heat[concept].mean()) == np.sign(weights[half:] @ vector[half:]) == 1
    assert heat[concept][3:9, 7:12].mean() > heat[concept][12:].mean()
    assert not (tmp_path / "cache" / "tokens").exists()
    assert len(Search(study, study.find_run()).compare(Composite("tile", ("red",))).truth) > 1


def test_an_upload_is_made_upright_and_small_or_refused_by_name():
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    Image.new("RGB", (4000, 2000)).save(file, "JPEG", exif=exif)
    photo = keep_upload(file.getvalue(), "turned.jpg")
    assert (photo.width, photo.height) == (UPLOAD_SIDE // 2, UPLOAD_SIDE)
    with pytest.raises(InputError, match=r"notes\.jpg is empty or not a photo"):
        keep_upload(b"words", "notes.jpg")
