import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.cross_decomposition import CCA
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from composite_core.errors import InputError
from composite_core.selection.codes import (
    CODE_KINDS,
    MAX_BITS,
    canonical_axes,
    fit_balanced_svms,
    fit_codes,
    principal_axes,
)


@pytest.fixture(scope="module")
def labelled():
    """Three attributes show in three quiet dimensions; the other nine are louder noise."""
    rng = np.random.default_rng(0)
    labels = rng.random((600, 3)) < [0.5, 0.4, 0.3]
    signal = labels * [1.4, 1.1, 0.8] + 0.2 * rng.normal(size=labels.shape)
    noise = rng.normal(size=(600, 9)) * np.linspace(0.8, 2, 9)
    return normalize(np.hstack([signal, noise + 2])).astype(np.float32), labels


def agreement(codes, labels):
    return np.corrcoef(pdist(codes, "hamming"), pdist(labels, "hamming"))[0, 1]


@pytest.mark.parametrize("kind", CODE_KINDS)
@pytest.mark.parametrize("bits", [1, 3, 40])
def test_any_number_of_bits_is_used_and_repeats_for_a_seed(labelled, kind, bits):
    features, labels = labelled
    codes = fit_codes(kind, features, labels, bits).encode(features)
    assert codes.shape == (600, bits)
    assert codes.dtype == bool
    assert (np.abs(codes.mean(axis=0) - 0.5) < 0.3).all()
    assert (codes == fit_codes(kind, features, labels, bits).encode(features)).all()


@pytest.mark.parametrize("kind", ["itq_cca", "dbc"])
def test_supervised_codes_follow_the_labels_of_unseen_rows(labelled, kind):
    features, labels = labelled

    def held_out(kind, taught):
        codes = fit_codes(kind, features[:400], taught, 16).encode(features[400:])
        return agreement(codes, labels[400:])

    shuffled = np.random.default_rng(1).permutation(labels[:400])
    assert held_out(kind, labels[:400]) > 0.6
    assert held_out(kind, shuffled) < 0.35
    assert held_out("random", labels[:400]) < 0.35


@pytest.mark.parametrize("kind", ["random", "itq_pca"])
def test_long_unsupervised_codes_measure_angles(labelled, kind):
    features, labels = labelled
    codes = fit_codes(kind, features, labels, 1_024).encode(features[:60])
    angles = np.arccos(1 - pdist(features[:60] - features.mean(axis=0), "cosine"))
    assert np.abs(pdist(codes, "hamming") - angles / np.pi).mean() < 0.03


def test_itq_finds_the_rotation_of_a_hidden_cube():
    rng = np.random.default_rng(0)
    corners = rng.random((400, 3)) < 0.5
    hidden = (corners + 0.08 * rng.normal(size=(400, 3))) @ np.linalg.qr(
        rng.normal(size=(9, 3))
    ).Q.T
    codes = fit_codes("itq_pca", hidden, corners, 3).encode(hidden)
    assert (pdist(codes, "hamming") == pdist(corners, "hamming")).all()


def test_axes_agree_with_scikit_learn(labelled):
    features, labels = labelled
    centred = features - features.mean(axis=0)
    alignment = PCA(4).fit(features).components_ @ principal_axes(centred, 4)
    np.testing.assert_allclose(np.abs(alignment), np.eye(4), atol=1e-3)
    ours = centred @ canonical_axes(centred, labels - labels.mean(axis=0), 3)
    theirs, of_labels = CCA(3, max_iter=5_000, tol=1e-10).fit_transform(features, labels)
    for axis in range(3):
        assert abs(np.corrcoef(ours[:, axis], theirs[:, axis])[0, 1]) > 0.995
        correlation = np.corrcoef(theirs[:, axis], of_labels[:, axis])[0, 1]
        assert np.linalg.norm(ours[:, axis]) == pytest.approx(correlation, abs=0.02)


def test_the_svms_agree_with_scikit_learn(labelled):
    features, labels = labelled
    centred = features - features.mean(axis=0)
    planes = fit_balanced_svms(centred, labels)
    for bit in range(3):
        reference = LinearSVC(class_weight="balanced", tol=1e-8).fit(centred, labels[:, bit])
        np.testing.assert_allclose(planes.normals[:, bit], reference.coef_[0], atol=0.03)
        assert planes.offsets[bit] == pytest.approx(reference.intercept_[0], abs=0.01)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", CODE_KINDS)
def test_two_rows_and_copies_can_be_coded(labelled, kind):
    labels = np.array([[True, True], [False, True]])
    pair = labelled[0][:2]
    assert np.diff(fit_codes(kind, pair, labels, 20).encode(pair), axis=0).any()
    copies = pair[[0, 0]]
    assert np.isfinite(fit_codes(kind, copies, labels, 20).normals).all()


@pytest.mark.parametrize(
    ("kind", "rows", "bits", "message"),
    [
        ("lsh", 9, 8, "Choose one of itq_pca"),
        ("random", 9, 0, "0 bits"),
        ("random", 9, MAX_BITS + 1, "from 1 to"),
        ("random", 1, 8, "at least 2"),
        ("dbc", 9, 8, "the same ones"),
        ("itq_cca", 9, 8, "the same ones"),
    ],
)
def test_unusable_input_is_refused(labelled, kind, rows, bits, message):
    with pytest.raises(InputError, match=message):
        fit_codes(kind, labelled[0][:rows], np.ones((rows, 2), dtype=bool), bits)
