"""Binary codes of features. Each bit says on which side of one hyperplane a feature lies."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import linalg, optimize

from composite_core.arrays import Floats, Mask
from composite_core.errors import InputError

MAX_BITS = 4_096
_ITQ_ROUNDS = 50
_DBC_ROUNDS = 2
_SVM_STEPS = 100
_RIDGE = 1e-3


@dataclass(frozen=True, eq=False)
class Hyperplanes:
    """Normals (width, bits) and offsets (bits,)."""

    normals: Floats
    offsets: Floats | float = 0.0

    def encode(self, features: Floats) -> Mask:
        """The codes (n, bits) of features (n, width)."""
        return features @ self.normals + self.offsets > 0


@dataclass(frozen=True)
class CodeKind:
    """`fit` takes centred features, centred labels, the number of bits and a random generator."""

    description: str
    fit: Callable[[Floats, Floats, int, Generator], Hyperplanes]


def check_bits(bits: int) -> None:
    if not 1 <= bits <= MAX_BITS:
        raise InputError(f"A code cannot have {bits} bits. Choose from 1 to {MAX_BITS:,}.")


def fit_codes(kind: str, features: Floats, labels: Mask, bits: int, seed: int = 0) -> Hyperplanes:
    """Learn one of `CODE_KINDS` from training features (n, width) and labels (n, attributes).

    A label is true where the row is known to have the attribute. There may be more bits than
    dimensions or attributes.
    """
    if kind not in CODE_KINDS:
        raise InputError(f'There are no "{kind}" codes. Choose one of {", ".join(CODE_KINDS)}.')
    check_bits(bits)
    if len(features) < 2:
        raise InputError("Codes need at least 2 training examples. Label more images.")
    centre = features.mean(axis=0, dtype=float).astype(np.float32)
    rng = np.random.default_rng(seed)
    planes = CODE_KINDS[kind].fit(features - centre, labels - labels.mean(axis=0), bits, rng)
    normals = planes.normals.astype(np.float32)
    return Hyperplanes(normals, (planes.offsets - centre @ normals).astype(np.float32))


def principal_axes(centred: Floats, count: int) -> Floats:
    """The directions of most variance, largest first: (width, min(count, width))."""
    width = centred.shape[1]
    top = (max(width - count, 0), width - 1)
    return linalg.eigh(centred.T @ centred, subset_by_index=top)[1][:, ::-1]


def canonical_axes(centred: Floats, labels: Floats, count: int) -> Floats:
    """Up to `count` directions that correlate most with the centred labels, best first.

    Each is scaled by its correlation, so one that says nothing of the labels gets no weight.
    """
    scatter = (centred.T @ centred).astype(float)
    ridge = _RIDGE * scatter.diagonal().mean() + np.finfo(np.float32).eps
    lower = linalg.cholesky(scatter + ridge * np.eye(len(scatter)), lower=True)
    cross = linalg.solve_triangular(lower, centred.T @ _label_basis(labels), lower=True)
    directions, correlations, _ = linalg.svd(cross, full_matrices=False)
    return linalg.solve_triangular(lower.T, (directions * correlations)[:, :count])


def fit_balanced_svms(features: Floats, codes: Mask) -> Hyperplanes:
    """One linear SVM per bit, all solved together, with both sides of a bit weighing the same.

    Each minimizes `(|w|^2 + b^2) / 2 + sum_i weight_i * max(0, 1 - y_i (w . x_i + b))^2`.
    """
    count, bits = codes.shape
    signs = _signs(codes)
    ones = codes.sum(axis=0).astype(np.float32)
    weights = count / (2 * np.where(codes, ones, count - ones))
    # The offset's column is far longer than a feature's; shrinking it speeds up convergence.
    stretch = np.append(np.ones(features.shape[1]), features.shape[1] ** -0.5)[:, None]

    def objective(flat: Floats) -> tuple[float, Floats]:
        planes = (flat.reshape(-1, bits) * stretch).astype(np.float32)
        slack = np.maximum(0, 1 - signs * (features @ planes[:-1] + planes[-1]))
        pull = -2 * weights * slack * signs
        gradient = planes + np.vstack([features.T @ pull, pull.sum(axis=0)])
        value = (planes**2).sum(dtype=float) / 2 + (weights * slack**2).sum(dtype=float)
        return float(value), (gradient * stretch).ravel()

    start = np.zeros(len(stretch) * bits)
    options = {"maxiter": _SVM_STEPS, "ftol": 1e-6}
    found = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    planes = found.x.reshape(-1, bits) * stretch
    return Hyperplanes(planes[:-1], planes[-1])


def _signs(codes: Mask) -> Floats:
    return np.where(codes, np.float32(1), np.float32(-1))


def _label_basis(labels: Floats) -> Floats:
    """Orthonormal columns that span the centred labels."""
    if not labels.any():
        raise InputError(
            "These codes learn from attributes, but all training examples have the same ones. "
            "Label more images, or choose itq_pca codes."
        )
    return linalg.orth(labels).astype(np.float32)


def _quantize(centred: Floats, axes: Floats, bits: int, rng: Generator) -> Hyperplanes:
    """Iterative quantization (Gong and Lazebnik): rotate projections towards their own signs.

    With more bits than axes the rotation is wide, and its rows stay orthonormal.
    """
    projected = centred @ axes.astype(np.float32)
    rotation = np.linalg.qr(rng.standard_normal((bits, axes.shape[1]), dtype=np.float32)).Q.T
    for _ in range(_ITQ_ROUNDS):
        left, _, right = linalg.svd(projected.T @ _signs(projected @ rotation > 0), False)
        rotation = left @ right
    return Hyperplanes(axes @ rotation)


def _itq_pca(centred: Floats, labels: Floats, bits: int, rng: Generator) -> Hyperplanes:
    return _quantize(centred, principal_axes(centred, bits), bits, rng)


def _itq_cca(centred: Floats, labels: Floats, bits: int, rng: Generator) -> Hyperplanes:
    return _quantize(centred, canonical_axes(centred, labels, bits), bits, rng)


def _dbc(centred: Floats, labels: Floats, bits: int, rng: Generator) -> Hyperplanes:
    """Discriminative binary codes (Rastegari, Farhadi and Forsyth).

    Attributes overlap, so a bit is flipped to what the row's labels predict by least squares.
    For disjoint classes that is a vote: a class takes 1 if it has more ones than the average.
    """
    basis = _label_basis(labels)
    axes = principal_axes(centred, min(bits, len(centred) - 1))
    spare = _random(centred, labels, bits - axes.shape[1], rng).normals
    planes = fit_balanced_svms(centred, centred @ np.hstack([axes, spare]) > 0)
    for _ in range(_DBC_ROUNDS):
        votes = basis @ (basis.T @ _signs(planes.encode(centred)))
        planes = fit_balanced_svms(centred, votes > 0)
    return planes


def _random(centred: Floats, labels: Floats, bits: int, rng: Generator) -> Hyperplanes:
    return Hyperplanes(rng.standard_normal((centred.shape[1], bits), dtype=np.float32))


CODE_KINDS = {
    "itq_pca": CodeKind("The main directions of the features, rotated to suit bits.", _itq_pca),
    "itq_cca": CodeKind("The directions that follow the attributes, rotated likewise.", _itq_cca),
    "dbc": CodeKind("Bits trained to agree within an attribute and differ outside it.", _dbc),
    "random": CodeKind("Random hyperplanes through the mean feature: the control.", _random),
}
