"""The questions of an import. Each returns options for `read_source`."""

import os
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from composite_core.datasets.formats.columns import Columns
from composite_core.datasets.stored_options import apply_column_options
from composite_core.study.managing.sources import Contents, Labelling
from pages.widgets.text import plain

Options = dict[str, Any]

_SIDE_FILES = {
    "features": (
        "Your own feature vectors",
        "An .npz or a table, by id. Photos are then optional.",
    ),
    "relations": ("Relations", "A table of subject, predicate and object, by the regions' ids."),
    "aliases": ("Aliases", "A table of word and alias, such as wooden and wood."),
    "parents": ("Parent words", "A table of word and parent, such as man and person."),
    "families": ("Families", "A table of word and family. Only blue makes a no for red, then."),
}
_MISSING = {
    None: "The default for these labels",
    "no": "Always no",
    "unknown": "Unknown wherever a region has no attribute at all",
}
_WORDS_OFFERED = 5000


def labelling(contents: Contents, key: str) -> Labelling:
    if len(contents.labellings) == 1:
        return contents.labellings[0]
    return st.selectbox(
        "There are several sets of labels. Which one?",
        contents.labellings,
        format_func=lambda one: f"{_short(one.first, contents)} ({one.format.replace('_', ' ')})",
        key=f"labels.{key}",
    )


def columns(guess: Columns, key: str, stored: Options) -> Options:
    """`stored` has the column options of the study that is added to, which replace the guesses."""
    guess = apply_column_options(guess, stored) if stored else guess
    st.markdown("**Match the columns**")
    st.dataframe(guess.rows[:3], hide_index=True)
    headings = list(guess.rows)

    def one(place: Any, label: str, default: str | None, **more: Any) -> str | None:
        name = f"{label}.{key}"
        st.session_state.setdefault(name, default)
        return place.selectbox(label, headings, None, key=name, **more)

    places = st.columns([2, 2, 3, 2])
    chosen: Options = {
        "image_column": one(places[0], "Photo", guess.image),
        "object_column": one(places[1], "Object", guess.object),
        "attribute_columns": places[2].multiselect(
            "Attributes",
            headings,
            guess.attributes,
            key=f"attributes.{key}",
            help="In a column such as colour, red is a no for blue, and a blank is unknown.",
        ),
        "group_column": one(
            places[3],
            "Keep together",
            guess.group,
            placeholder="Nothing",
            help="Photos of one product or video must not be both trained and tested on.",
        ),
    }
    omitted = [name for name in guess.attributes if name not in chosen["attribute_columns"]]
    if stored and omitted:
        st.caption(plain(f"Read as attributes, as in the study: {', '.join(omitted)}."))
    if guess.recognized:
        st.caption(plain(f"Also read: {', '.join(guess.recognized)}."))
    return chosen


def other_files(contents: Contents, labels: Labelling, key: str) -> Options:
    names = [name for name in _SIDE_FILES if name != "relations" or labels.format == "table"]
    guesses = {name: contents.guess(name) for name in names}
    offered = {_short(path, contents): path for path in contents.tables if path != labels.first}
    with st.expander("Other files", any(guesses.values())):
        places = [*st.columns(3), *st.columns(3)]
        typed = places[0].text_input(
            "Folder or zip of photos", placeholder="Beside the labels", key=f"images.{key}"
        )
        default = contents.root if labels.path != contents.root else None
        chosen: Options = {"images": typed_path(typed) or default}
        for place, name in zip(places[1:], names, strict=False):
            label, about = _SIDE_FILES[name]
            guessed = next((text for text in offered if offered[text] == guesses[name]), None)
            st.session_state.setdefault(f"{name}.{key}", guessed)
            text = place.selectbox(
                label,
                list(offered),
                None,
                help=about,
                placeholder="None. Choose, or type a path",
                accept_new_options=True,
                key=f"{name}.{key}",
            )
            chosen[name] = offered.get(text or "") or typed_path(text or "")
    return {name: str(path) for name, path in chosen.items() if path}


def ask_near_duplicates(key: str) -> Options:
    is_enabled = st.checkbox(
        "Keep near-duplicates on one side of the split",
        True,
        key=f"near_duplicates.{key}",
        help="A copy of a training photo flatters the test, so it is used for training instead.",
    )
    return {} if is_enabled else {"near_duplicates": False}


def words(table: pd.DataFrame, key: str) -> Options:
    """`table` is `Inventory.words`, before any of these changes."""
    offered = table[:_WORDS_OFFERED]
    names = {id: f"{word} ({kind}, {n:,})" for id, kind, word, n in offered.itertuples()}
    merges = st.session_state.setdefault(f"merges.{key}", {})
    with st.expander("Tidy the words"):
        with st.form(f"merge.{key}", clear_on_submit=True, border=False):
            first, second, third = st.columns([3, 2, 1], vertical_alignment="bottom")
            synonyms = first.multiselect(
                "Merge these synonyms", names, format_func=names.__getitem__, select_all=False
            )
            target = second.text_input("into the word", max_chars=200).strip()
            if third.form_submit_button("Merge", width="stretch") and synonyms:
                merges |= dict.fromkeys(synonyms, target or table["word"][synonyms[0]])
        with st.container(horizontal=True):
            for synonym, word in list(merges.items()):
                st.button(
                    plain(f"{synonym.partition(':')[2]} is {word}"),
                    key=f"unmerge.{key}.{synonym}",
                    icon=":material/close:",
                    on_click=merges.pop,
                    args=(synonym, None),
                )
        first, second, third = st.columns([3, 3, 2])
        drop = first.multiselect(
            "Drop these words",
            names,
            format_func=names.__getitem__,
            key=f"drop.{key}",
            select_all=False,
        )
        missing = second.selectbox(
            "A missing attribute means",
            list(_MISSING.values()),
            key=f"missing.{key}",
            help="By default it is no in a list, and unknown in a column of its own or for a "
            "Visual Genome or GQA region without attributes. Added labels follow their study. "
            "An unknown is neither trained on nor scored.",
        )
        least = third.number_input("Fewest examples of a word", 1, 100_000, key=f"least.{key}")
    return {
        "merge": list(merges.items()),
        "drop": drop,
        "min_count": least,
        "missing": next(name for name, label in _MISSING.items() if label == missing),
    }


def typed_path(text: str) -> Path | None:
    """File managers copy a path with quotes around it."""
    text = text.strip().strip("\"'")
    # Path.expanduser would raise for a name such as "~old".
    return Path(os.path.expanduser(text)).resolve() if text else None  # noqa: PTH111


def _short(path: Path, contents: Contents) -> str:
    return (
        path.relative_to(contents.root).as_posix() if contents.root in path.parents else path.name
    )
