"""The shipped demo serves its pages offline. If this fails, rebuild it with `make demo`."""

import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from benchmarks.ready_made import MOST_BYTES, compare
from composite_core import Study
from composite_core.composites import Composite
from composite_core.datasets.images import file_digest
from composite_core.embedding import MapSettings
from composite_core.features.proposals import Proposer
from composite_core.storage.places import cache_folder
from composite_core.study.packs import ready_made
from composite_core.study.packs import workspace as packed_workspace
from composite_core.study.search.finding import Search
from composite_core.study.settings import TASKS
from composite_core.study.teaching import merge_stages
from composite_core.study.teaching.course import Course
from composite_core.study.teaching.rehearsal import openings
from composite_core.study.teaching.retraining import LearningCurve
from composite_core.study.teaching.two_ways import TwoWays
from composite_core.study.views.exploring import Examples
from composite_core.study.views.thumbnails import thumbnail

pytestmark = pytest.mark.slow


@pytest.fixture
def demo(elsewhere, monkeypatch):
    def no_lane(*_):
        raise AssertionError("The page would have to wait")

    monkeypatch.setattr("composite_core.study.workers.background.submit", no_lane)
    return Study("demo")


def test_it_has_results_at_once_and_nothing_is_left_to_run(demo):
    assert ready_made.FILE.stat().st_size <= MOST_BYTES
    assert demo.report()["counts"]["images"] == ready_made.SCENES
    assert demo.run().number == 1


@pytest.mark.parametrize("task", ["object_attribute", "region_attribute", "triplet"])
def test_composite_find_and_errors_need_no_model(demo, task):
    results = demo.results(task)
    composite = Composite.from_key(results.composites["examples"].idxmax())
    assert len(Examples(demo.workspace(), results.task, composite).map(MapSettings("pca")).points)
    assert Search(demo, demo.find_run()).compare(composite).photos("best")
    aps = demo.errors(task=task, split="test").breakdown().prices["ap"]
    gaps = (aps - results.margins["test_ap"].reindex(aps.index)).abs()
    assert gaps.notna().all() and gaps.mean() < 0.002


def test_the_lesson_opens_without_computing_and_is_what_would_be_computed(demo):
    course = Course.of(demo)
    shown = {(kind, one): course.exhibit(kind, one) for kind, one in openings(course)}
    query, answer = merge_stages.worked_query(course)
    assert len(merge_stages.validated_aps(answer)) == 5 and merge_stages.stages(answer)
    assert query == merge_stages.common_query(demo)
    assert not [*cache_folder().rglob("*.safetensors")]
    phrase = Composite.from_key(course.close_call)
    for kind in (TwoWays, LearningCurve):
        for name, fresh in vars(kind.of(course, phrase)).items():
            assert np.abs(fresh - getattr(shown[kind, phrase], name)).mean() < 0.01


def test_photos_are_drawn_when_asked_for_and_may_have_other_bytes(demo):
    images = demo.dataset.images
    assert not (demo.folder / "photos").exists()
    with ThreadPoolExecutor(4) as pool:
        pictures = list(pool.map(lambda image: thumbnail("demo", image), images["id"][:8]))
    assert len({*pictures}) == 8 and Image.open(io.BytesIO(pictures[0])).size == (160, 120)
    assert len([*(demo.folder / "photos").glob("*.jpg")]) == 8
    demo.workspace().photos[-1].open().save(images["path"].iloc[-1], quality=50)
    assert demo.workspace().photos[-1].open().size == (448, 336)
    assert demo.run().number == 1


def test_tabs_that_start_together_make_one_demo(elsewhere):
    with ThreadPoolExecutor(4) as pool:
        assert all(study.runs for study in pool.map(Study, ["demo"] * 4))
    assert Study.names() == ["demo"]


def test_a_first_report_loads_nothing_slow(elsewhere):
    program = (
        "import sys, composite_core; composite_core.Study('demo').report(); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"pandas", "numba", "scipy", "torch"}.isdisjoint(loaded)


def test_it_matches_a_fresh_run_and_a_different_study_does_not(full_demo, small_demo):
    shipped = Study.demo("shipped")
    redrawn = [*map(file_digest, shipped.dataset.images["path"])]
    assert redrawn == full_demo.dataset.images["digest"].tolist()
    assert compare(shipped, full_demo)["matches"]
    assert not compare(shipped, small_demo)["matches"]


def test_an_experiment_on_the_demo_uses_its_stored_proposals(demo, monkeypatch):
    class ProposerWasTrained(Exception):
        pass

    def train_proposer(*_):
        raise ProposerWasTrained

    monkeypatch.setattr(Proposer, "propose", train_proposer)
    monkeypatch.setattr(packed_workspace, "describe_boxes", lambda *_, boxes, **__: boxes)
    task = TASKS["object_attribute"]
    boxes = demo.workspace(demo.settings.changed(cost=2)).candidates(task)
    assert len(boxes) > 0.9 * ready_made.SCENES * demo.settings.proposals
    with pytest.raises(ProposerWasTrained):
        demo.workspace(demo.settings.changed(seed=1)).candidates(task)
