import numpy as np
import pytest
from scipy.special import expit

from composite_core.study.teaching.sandbox import AXIS, Sandbox, draw

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def world():
    return Sandbox.of()


def test_independent_wins_if_the_attribute_keeps_its_look_and_joint_if_it_reverses(world):
    assert (world.margins[:, 1:, 0] < 0).all()
    assert (world.margins[:, :, -1] > 0.1).all()


def test_more_examples_narrow_the_lead_of_independent(world):
    assert (world.margins[-1, 1:, 0] > world.margins[0, 1:, 0]).all()


def test_surfaces_are_high_where_the_ripe_bananas_are(world):
    cell = 5, 0, 0
    ripe, *others = (np.searchsorted(AXIS, group.mean(axis=0)) for group in draw(cell))
    surfaces = expit(world.surfaces(cell))
    assert (surfaces[:, ripe[1], ripe[0]] > 0.9).all()
    assert all((surfaces[:, y, x] < 0.1).all() for x, y in others)


def test_more_examples_keep_the_earlier_ones_and_scoring_uses_others():
    few, many, fresh = draw((0, 1, 2)), draw((3, 1, 2)), draw((0, 1, 2), fresh=True)
    np.testing.assert_array_equal(few[0], many[0][: len(few[0])])
    assert not np.isin(few[0], fresh[0]).any()
