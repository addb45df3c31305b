from collections import Counter
from random import Random

import pytest

from composite_core.datasets.demo.cast import PLANTED_INDEPENDENT, PLANTED_JOINT, Dealer

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def labelled(demo):
    """One row for each attribute of each training region."""
    train = demo.images.loc[demo.images["split"] == "train", "id"]
    regions = demo.regions[demo.regions["image"].isin(train)]
    return demo.attributes.merge(regions, left_on="region", right_on="id")


@pytest.fixture(scope="module")
def counts(labelled):
    return labelled.groupby(["object", "attribute"])["image"].nunique()


def test_counts_have_a_long_tail(counts):
    assert 80 <= (counts >= 4).sum() <= 120
    assert counts.min() <= 5 and counts.max() >= 90


def test_many_regions_have_three_attributes(labelled):
    assert (labelled["region"].value_counts() >= 3).sum() > 200


@pytest.mark.parametrize("composite", PLANTED_INDEPENDENT, ids=lambda composite: composite.phrase)
def test_planted_independent_phrases_are_rare_and_their_words_common(counts, composite):
    assert 8 <= counts[composite.object, *composite.attributes] <= 15
    assert counts[:, *composite.attributes].sum() > 150


@pytest.mark.parametrize("composite", PLANTED_JOINT, ids=lambda composite: composite.phrase)
def test_a_planted_joint_look_means_the_opposite_on_another_object(labelled, counts, composite):
    (attribute,) = composite.attributes
    assert counts[composite.object, attribute] >= 25
    looks = labelled.groupby(["object", "region"])["attribute"].agg(set)
    (sign,) = set.intersection(*(look for look in looks[composite.object] if attribute in look)) - {
        attribute
    }
    (other,) = set(counts[:, attribute].index) - {composite.object}
    alike = [look for look in looks[other] if sign in look]
    assert len(alike) >= 25 and not any(attribute in look for look in alike)


@pytest.mark.parametrize("seed", range(5))
def test_looks_are_dealt_in_their_shares(seed):
    dealer = Dealer(Random(seed))
    words = Counter(word for _ in range(200) for word in dealer.look("horse"))
    assert words["red"] == pytest.approx(12, abs=2)
    assert words["spotted"] == pytest.approx(84, abs=3)
