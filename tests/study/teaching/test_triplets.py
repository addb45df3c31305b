import numpy as np

from composite_core.composites import Composite
from composite_core.datasets.labels import YES
from composite_core.datasets.tables import TEST_FOLD
from composite_core.study.teaching.course import Course
from composite_core.study.teaching.retraining import LearningCurve
from composite_core.study.teaching.rows import JOINT, Rows
from composite_core.study.teaching.two_ways import TwoWays


def test_a_triplet_is_taught_by_its_subject_and_predicate(small_demo):
    course, dataset = Course.of(small_demo, 1), small_demo.dataset
    triplet = Composite.from_key(small_demo.results("triplet").composites["examples"].idxmax())
    regions = dataset.regions.join(dataset.images.set_index("id")["fold"], on="image")
    regions = regions[regions["fold"] != TEST_FOLD]
    related = dataset.relations[dataset.relations["predicate"] == triplet.predicate]
    named, acting = regions["object"] == triplet.object, regions["id"].isin(related["subject"])
    counts = [named.sum(), acting.sum(), (named & acting).sum()]

    assert (Rows.of(course.workspace, triplet).labels == YES).sum(axis=1).tolist() == counts
    assert LearningCurve.of(course, triplet).counts[-1] == counts[JOINT]
    shown = TwoWays.of(course, triplet)
    assert len(np.unique(shown.image)) == 1 and (shown.labels[JOINT] == YES).any()
