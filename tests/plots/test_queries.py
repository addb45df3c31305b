from itertools import combinations

import numpy as np

from composite_core.plots.queries import (
    combinations_figure,
    component_map_figure,
    merge_tree_figure,
)
from composite_core.plots.query_experiments import CLOUD_SIZE, readiness_cloud_figure

MARKUP = "<b>%{x}"


def merge(first, second, gain, chosen):
    return {"first": first, "second": second, "photos": 9, "gain": gain, "chosen": chosen}


def test_the_tree_puts_merged_words_together_and_shows_each_gain():
    steps = [
        {"components": [["a"], ["b"], ["c"], ["d"]], "merges": [merge(["a"], ["c"], 0.5, True)]},
        {"components": [["a", "c"], ["b"], ["d"]], "merges": [merge(["a", "c"], ["d"], -1, False)]},
    ]
    layout = merge_tree_figure(steps).layout
    assert layout.yaxis.ticktext == ("b", "a", "c", "d")
    assert [(note.x, note.y, note.text) for note in layout.annotations] == [
        (1, 1.5, "<b>+0.5000</b><br>merged"),
        (2, 2.25, "<b>-1.0000</b><br>not merged"),
    ]


def test_words_stay_text():
    components = [[MARKUP], ["b"]]
    figures = [
        merge_tree_figure([{"components": components, "merges": []}]),
        combinations_figure([{"components": components, "learnability": 1, "validated_ap": 1}], {}),
        component_map_figure([{"component": [MARKUP], "points": [[0, 0]]}]),
        readiness_cloud_figure([{"attribute": MARKUP, "gain": 1, "validated_margin": 0}]),
    ]
    for figure in figures:
        assert "&lt;b&gt;" in str(figure.to_dict()) and MARKUP not in str(figure.to_dict())


def test_the_cloud_sizes_words_by_gain_and_none_overlap_or_leave_it():
    random = np.random.default_rng(0)
    rows = [
        {"attribute": "w" * random.integers(3, 24), "gain": gain, "validated_margin": 0}
        for gain in random.random(60)
    ]
    notes = readiness_cloud_figure(rows).layout.annotations
    assert len(notes) > 20 and notes[0].text == max(rows, key=lambda r: r["gain"])["attribute"]
    assert (np.diff([note.font.size for note in notes]) < 0).all()
    boxes = [
        np.array([(n.x, n.y), (0.3 * n.font.size * len(n.text), n.font.size / 2)]) for n in notes
    ]
    assert all((2 * (abs(centre) + half) <= CLOUD_SIZE).all() for centre, half in boxes)
    assert all((abs(a[0] - b[0]) >= a[1] + b[1]).any() for a, b in combinations(boxes, 2))
