"""Composites as cards and tables of plain HTML, in which a click opens one.

A data grid would send every row and draw itself twice. These send one page of rows.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from html import escape

import pandas as pd
import streamlit as st

from composite_core.composites import STRATEGIES
from composite_core.datasets.tables import BOX_COLUMNS
from composite_core.evaluation.intervals import TOO_FEW_GROUPS
from composite_core.plots import style
from composite_core.plots.wording import signed, span
from composite_core.selection.verdicts import VERDICT_LABELS
from pages.widgets import state
from pages.widgets.thumbnails import thumbnail_urls

ROWS_PER_PAGE = 20
Cells = Callable[[pd.DataFrame], list[str]]


@dataclass(frozen=True)
class Column:
    """`cells` gives each row's HTML. `meaning` shows when the heading is pointed at."""

    cells: Cells
    meaning: str = ""
    numeric: bool = True


def numbers(name: str, written: Callable[[float], str] = "{:,.0f}".format) -> Cells:
    return lambda rows: ["–" if pd.isna(value) else written(value) for value in rows[name]]


def strategies(rows: pd.DataFrame) -> list[str]:
    return [STRATEGIES[name].label for name in rows["recommended"]]


def verdicts(rows: pd.DataFrame) -> list[str]:
    return [
        f'<span class="swatch" style="background:{style.VERDICT_COLOURS[name]}"></span>'
        + (VERDICT_LABELS[name] if pd.notna(margin) else "Not validated")
        for name, margin in zip(rows["verdict"], rows["validated"], strict=True)
    ]


def intervals(rows: pd.DataFrame) -> list[str]:
    """Each validated margin's interval, drawn on one scale with zero in the middle."""
    ends = rows[["validated_low", "validated_high"]].astype(float)
    reach = max(0.01, ends.abs().max(axis=None))
    return [
        ("–" if pd.isna(margin) else f'<small title="{TOO_FEW_GROUPS}">{span(low, high)}</small>')
        if math.isnan(low)
        else f'<span class="interval"><i style="left:{0.5 + low / reach / 2:.1%};'
        f'right:{0.5 - high / reach / 2:.1%};background:{style.VERDICT_COLOURS[name]}"></i></span>'
        f"<small>{span(low, high)}</small>"
        for (low, high), margin, name in zip(
            ends.to_numpy(), rows["validated"], rows["verdict"], strict=True
        )
    ]


def cards(rows: pd.DataFrame) -> None:
    """For rows of a run's table of composites that have been validated."""
    contents = (
        f"<b>{escape(row.phrase)}</b><small><b>{signed(row.validated)}</b> "
        f"({span(row.validated_low, row.validated_high)})</small>"
        for row in rows.itertuples()
    )
    st.html(f'<div class="cards">{"".join(_links(rows, contents))}</div>')


def table(rows: pd.DataFrame, columns: Mapping[str, Column], key: str) -> None:
    """`rows` are by composite key, with a phrase and an example. Other rows need another `key`."""
    place, pages = st.empty(), math.ceil(len(rows) / ROWS_PER_PAGE)
    page = st.pagination(pages, key=key) if pages > 1 else 1
    shown = rows.iloc[(page - 1) * ROWS_PER_PAGE : page * ROWS_PER_PAGE]
    head = "<th>Phrase</th>"
    lines = [f"<th>{link}</th>" for link in _links(shown, map(escape, shown["phrase"]))]
    for heading, column in columns.items():
        kind = ' class="numeric"' if column.numeric else ""
        meaning = f' title="{escape(column.meaning)}"' if column.meaning else ""
        head += f"<th{kind}{meaning}>{heading}</th>"
        cells = zip(lines, column.cells(shown), strict=True)
        lines = [f"{line}<td{kind}>{cell}</td>" for line, cell in cells]
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    place.html(
        f'<div class="phrases"><table><thead><tr>{head}</tr></thead>'
        f"<tbody>{body}</tbody></table></div>"
    )


def _links(rows: pd.DataFrame, contents: Iterable[str]) -> list[str]:
    """Each row's picture and its content, as a link to the composite."""
    boxes = rows[BOX_COLUMNS].to_numpy()
    pictures = thumbnail_urls(state.current_study().name, rows["example_image"], boxes)
    addresses = state.composite_addresses(rows.index)
    return [
        f'<a class="inner" href="{escape(address)}">'
        f'<img loading="lazy" src="{escape(picture)}" alt="">{content}</a>'
        for address, picture, content in zip(addresses, pictures, contents, strict=True)
    ]
