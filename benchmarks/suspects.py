"""How many of the top suspects are labels that were flipped on purpose."""

import numpy as np
import pandas as pd

from composite_core import Study
from composite_core.composites import Composite
from composite_core.datasets.tables import TEST_FOLD
from composite_core.study.analysis.suspects import suspects
from composite_core.study.analysis.view import View
from composite_core.study.editing.applying import apply_changes
from composite_core.study.editing.log import Change
from composite_core.study.workspace import Workspace

SHARE = 0.05
TOP = 50


def flipped_share(study: Study, seed: int = 0, stated_only: bool = False) -> float:
    """Flips 5% of the training labels, each a region and a word, and trains on the result.

    With `stated_only`, as many labels are flipped as 5% of the yeses: half of them yes, half no.
    """
    dataset, labels = study.imported, study.labels_after(())
    training = dataset.regions["id"][(labels.fold[labels.image] != TEST_FOLD) & ~labels.ignored]
    cells = pd.MultiIndex.from_product([training, list(labels.attributes)])
    stated = dataset.attributes.set_index(["region", "attribute"])["label"]
    stated = stated.reindex(cells, fill_value="no").loc[lambda label: label != "unknown"]
    random = np.random.default_rng(seed)
    if stated_only:
        half = round(SHARE * (stated == "yes").sum() / 2)
        chosen = stated.groupby(stated).sample(half, random_state=random)
    else:
        chosen = stated.sample(frac=SHARE, random_state=random)
    changes = [
        Change("attribute", region, word, "no" if label == "yes" else "yes")
        for (region, word), label in chosen.items()
    ]
    noisy = Workspace(apply_changes(dataset, changes), study.settings, pinned=study.pinned)
    top = suspects(noisy, noisy.labels, View(0, "", "validation", ())).head(TOP)
    flipped = {(region, Composite("", (word,)).key) for region, word in chosen.index}
    return sum(pair in flipped for pair in zip(top["region"], top["composite"], strict=True)) / TOP


def show(study: Study) -> None:
    for stated_only, what in ((False, "all labels"), (True, "the count of yeses")):
        shares = [flipped_share(study, seed, stated_only) for seed in range(3)]
        print(f"{study.name}, 5% of {what} flipped:", *(f"{share:.0%}" for share in shares))
