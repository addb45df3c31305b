"""A phrase or a triplet in photos, with the strategies side by side."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import streamlit as st

from composite_core.arrays import Floats
from composite_core.composites import STRATEGIES, Composite, Concept
from composite_core.features.photos import Photo
from composite_core.plots import style
from composite_core.study.search.comparing import ORDERS, SHOWN, Comparison, boxes_of
from composite_core.study.search.finding import Search, is_word
from composite_core.study.settings import TASKS
from composite_core.study.views.sentences import verdict_sentence
from pages.widgets import found_photos, state
from pages.widgets.found_photos import percent, picture, searching
from pages.widgets.galleries import Box, photo_grid
from pages.widgets.text import legend, plain

PER_PAGE = 6
_THRESHOLDS = [0.0, 0.001, 0.003, 0.01, 0.03, *(tenths / 10 for tenths in range(1, 10))]
_OUTCOME_COLOURS = {"right": style.RIGHT, "wrong": style.WRONG, "unknown": style.FOUND}
_OUTCOME_WORDS = {"right": "✓ right", "wrong": "✗ wrong", "unknown": "? not labelled"}


def phrase_search(search: Search, composite: Composite) -> None:
    with searching():
        strategies = search.strategies(composite)
    st.write(plain(_standing(search, composite, strategies)))
    task = search.task(composite)
    if not composite.is_triplet and state.current_task() not in (task, TASKS["triplet"]):
        st.caption(f"This page always shows the task “{task.label}”.")
    _detections(search, composite, strategies)


@st.fragment
def _detections(search: Search, composite: Composite, strategies: Sequence[str]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        own = found_photos.wants_own_photo(search)
        order_place = None if own else st.container(width="content")
        threshold = st.select_slider(
            "Lowest probability shown",
            _THRESHOLDS,
            format_func=lambda p: f"{100 * p:g}%",
            width=180,
            key="threshold",
        )
        pooled = search.has_backbone and not search.run.settings.crops
        heat = pooled and st.toggle(
            "Heat maps",
            help="Bright is where a detector finds the most evidence within that photo.",
        )
    if order_place is None:
        if photo := found_photos.uploaded_photo():
            _in_upload(search, composite, strategies, photo, threshold, heat)
        return
    with searching():
        comparison = search.compare(composite)
    if not (orders := comparison.orders):
        st.info("Nothing was found in the test photos. Try another phrase.")
        return
    order = orders[0]
    if len(orders) > 1:
        order = order_place.segmented_control(
            "Show first", orders, default=order, required=True, format_func=ORDERS.__getitem__
        )
    _in_test_photos(search, composite, comparison, order, threshold, heat)


def _standing(search: Search, composite: Composite, strategies: Sequence[str]) -> str:
    if (row := search.row(composite)) is not None:
        answer = search.recommended(composite)
        other = f" Of all strategies, validation recommends {STRATEGIES[answer].label}."
        return verdict_sentence(row) + other * (answer not in ("independent", "joint"))
    phrase = f'"{composite.phrase}"'
    if is_word(composite):
        return f"{phrase} is a single word, so it has one detector."
    if "joint" in strategies:
        return f"{phrase} is not among this run's composites, so it has no verdict."
    return f"{phrase} has too few training photos for a joint detector. Its parts still work."


def _in_test_photos(
    search: Search,
    composite: Composite,
    comparison: Comparison,
    order: str,
    threshold: float,
    heat: bool,
) -> None:
    strategies = list(comparison.detections)
    images = comparison.photos(order, threshold)
    # Without boxes or heat maps, the strategies' copies of a photo would look the same.
    together = not (search.has_boxes or heat)
    about, pages = st.columns([3, 2], vertical_alignment="center")
    with about:
        st.caption(_about(search, comparison, order))
        if search.has_boxes:
            found = {_OUTCOME_WORDS[name]: _OUTCOME_COLOURS[name] for name in ("right", "wrong")}
            legend({"true box, dashed": style.TRUE, **found})
    with pages.container(horizontal_alignment="right"):
        size = PER_PAGE * (4 if together else 1)
        page = found_photos.one_page(images, size, f"{composite.key}.{order}")
    notes = [_tally(comparison, name, threshold) if threshold else "" for name in strategies]
    if together:
        tallies = (f"{_name(name)}: {note}" for name, note in zip(strategies, notes, strict=True))
        st.caption(" ".join(tallies) if threshold else f"Recommended: {_name(comparison.answer)}.")
    else:
        _headings(strategies, comparison.answer, notes)
    if not images:
        st.info("No false alarm reaches this probability. Lower it to see the nearest.")
    if together:
        photo_grid([_ranked(search, comparison, image, threshold) for image in page], 190)
        return
    rows = [
        [_judged(search, comparison, s, image, threshold) for s in strategies] for image in page
    ]
    if not heat:
        _side_by_side([cell for row in rows for cell in row], strategies)
        return
    for image, row in zip(page, rows, strict=True):
        _side_by_side(row, strategies)
        _heat_maps(search, composite, strategies, image)


def _about(search: Search, comparison: Comparison, order: str) -> str:
    holding = (
        f"{len(comparison.truth):,} of {len(search.photos):,} test photos are labelled with it."
    )
    if not comparison.truth:
        return "No test photo is labelled with it. These are the likeliest: labels may be missing."
    if order == "false_alarms":
        return f"{holding} These are the likeliest of the others, and a label may be missing."
    if search.has_boxes:
        return f"{holding} Each shows as many detections as it has true ones, up to {SHOWN}."
    return f"{holding} Under each is its place in the ranking of all, and its probability."


def _tally(comparison: Comparison, strategy: str, threshold: float) -> str:
    tally = comparison.tally(strategy, threshold)
    wrong = f"{'' if tally.exact else 'at least '}{tally.wrong:,} wrong"
    return f"Finds {tally.right:,} of {comparison.instances:,}, with {wrong}."


def _ranked(search: Search, comparison: Comparison, image: str, threshold: float) -> str:
    def place(strategy: str) -> str:
        rows = comparison.shown(strategy, image, threshold)
        if rows.empty:
            return f"{_name(strategy)}: lower"
        rank, probability = rows["rank"].iloc[0], rows["probability"].iloc[0]
        return f"{_name(strategy)}: no. {rank:,} ({percent(probability)})"

    # Spaces that do not break keep each strategy on one line.
    places = (place(name).replace(" ", "\N{NO-BREAK SPACE}") for name in comparison.detections)
    return picture(search, image, [], " · ".join(places))


@lru_cache(maxsize=256)
def _leading(comparison: Comparison, strategy: str, image: str) -> list[dict[str, Any]]:
    """Whatever the threshold, so that moving it filters no table."""
    rows = comparison.shown(strategy, image)
    return rows.assign(slots=boxes_of(rows).tolist()).to_dict("records")


def _judged(
    search: Search, comparison: Comparison, strategy: str, image: str, threshold: float
) -> str:
    leading = _leading(comparison, strategy, image)
    rows = [row for row in leading if row["probability"] >= threshold]
    boxes = [
        Box(box, style.TRUE, dashed=True)
        for instance in comparison.truth.get(image, [])
        for box in instance.tolist()
    ]
    said = []
    for row in rows:
        outcome, probability = _OUTCOME_WORDS[row["outcome"]], percent(row["probability"])
        if row["outcome"] == "wrong" and image not in comparison.truth:
            outcome = "✗ not in its labels"
        # A label hides a small object, and the caption is enough for one detection.
        label = f"{outcome[0]} {probability}" if len(rows) > 1 else ""
        boxes += _boxes(row["slots"], _OUTCOME_COLOURS[row["outcome"]], label)
        standing = outcome if search.has_boxes else f"No. {row['rank']:,}"
        said.append(f"{standing}, {probability}")
    nothing = "Below the lowest probability" if threshold else "Not among its top detections"
    return picture(search, image, boxes if search.has_boxes else [], " · ".join(said) or nothing)


def _in_upload(
    search: Search,
    composite: Composite,
    strategies: Sequence[str],
    photo: Photo,
    threshold: float,
    heat: bool,
) -> None:
    with searching():
        found = {name: search.locate(composite, name, photo) for name in strategies}
    if search.has_boxes and not threshold:
        st.caption(
            "The best detection is shown, however unlikely. Set a lowest probability for all."
        )
    _headings(strategies, search.recommended(composite), [""] * len(strategies))
    for column, (name, detections) in zip(_columns(strategies), found.items(), strict=True):
        shown = [one for one in detections if one["probability"] >= threshold]
        boxes = [
            box
            for one in shown[: None if threshold else 1]
            for box in _boxes(
                one.get("boxes") or [one["box"]], style.colour_of(name), percent(one["probability"])
            )
        ]
        best = f"Best: {percent(detections[0]['probability'])}" if detections else "Nothing found"
        with column:
            photo_grid([picture(search, photo, boxes if search.has_boxes else [], best)], 2000)
    if heat:
        _heat_maps(search, composite, strategies, photo)


def _boxes(slots: Sequence[Sequence[float]], colour: str, label: str) -> list[Box]:
    """One box, or a pair with a link from its subject to its object."""
    first, *second = slots
    link = second[0] if second else None
    return [Box(first, colour, label, link_to=link), *(Box(box, colour) for box in second)]


def _name(strategy: str) -> str:
    return STRATEGIES[strategy].label.capitalize()


def _columns(strategies: Sequence[str]) -> list[Any]:
    return list(st.columns(max(len(strategies), 2)))[: len(strategies)]


def _side_by_side(cells: Sequence[str], strategies: Sequence[str]) -> None:
    """A single strategy's photos go two to a row."""
    found_photos.side_by_side(cells, max(len(strategies), 2))


def _headings(strategies: Sequence[str], answer: str, notes: Sequence[str]) -> None:
    cells = [
        found_photos.heading(
            _name(name),
            style.colour_of(name),
            note or STRATEGIES[name].description,
            " · recommended" * (name == answer and len(strategies) > 1),
        )
        for name, note in zip(strategies, notes, strict=True)
    ]
    found_photos.side_by_side(cells, len(cells))


def _heat_maps(
    search: Search, composite: Composite, strategies: Sequence[str], photo: str | Photo
) -> None:
    with searching():
        source = search.photos[photo] if isinstance(photo, str) else photo
        maps = search.evidence(composite, strategies, source)
    drawn: set[Concept] = set()
    for column, own in zip(_columns(strategies), maps.values(), strict=True):
        with column:
            photo_grid([_heat_map(search, photo, c, own[c]) for c in own if c not in drawn], 150)
            if drawn & own.keys():
                st.caption("It also uses detectors that are shown to the left.")
        drawn |= own.keys()


def _heat_map(search: Search, photo: str | Photo, concept: Concept, evidence: Floats) -> str:
    overlay = found_photos.heat_picture(evidence)
    return picture(search, photo, [], f"Evidence for “{concept.phrase}”", overlay)
