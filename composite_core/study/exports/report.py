"""An analysis as one HTML file, with its charts' code and its crops inside."""

import base64
from html import escape

import pandas as pd

from composite_core.evaluation.kinds import ERRORS, KINDS
from composite_core.plots import errors as plots
from composite_core.study.analysis import sentences
from composite_core.study.analysis.breakdown import Breakdown
from composite_core.study.analysis.looks import around
from composite_core.study.analysis.slices import slice_members, slice_table
from composite_core.study.analysis.view import View
from composite_core.study.store import Store
from composite_core.study.views.thumbnails import photo_table, thumbnail

CROPS = 14
_STYLE = """
body { font: 16px/1.45 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
.crops { display: grid; gap: .5rem; grid-template-columns: repeat(auto-fill, minmax(120px, 1fr)) }
figure { margin: 0; font-size: .75rem; overflow-wrap: anywhere }
img { width: 100%; aspect-ratio: 1; object-fit: contain; background: #eee }
"""


def html_report(store: Store, view: View, found: Breakdown) -> str:
    """Crops, slices and confusions are those of the view's first strategy."""
    strategy = view.strategies[0]
    rows = found.rows[found.rows["strategy"] == strategy]
    slices = slice_table(rows, slice_members(store, rows)).query("weak").nsmallest(12, "high")
    cells, confusions = found.worst_composites(strategy), found.confusions(strategy)
    figures = {"What the errors cost": plots.price_bars(found.summary)}
    if cells["composite"].nunique() > 1:
        figures[f"The weakest phrases ({strategy})"] = plots.composite_grid(cells)
    if len(slices):
        figures[f"Weak slices ({strategy})"] = plots.slice_shares(
            slices, sentences.slice_labels(slices)
        )
    if len(confusions):
        figures[f"Confusions ({strategy})"] = plots.confusion_bars(confusions)
    title = f"{store.name}: errors of {sentences.subject(view)}"
    setting = f"{sentences.setting(view)} {sentences.describe_coverage(store, view)}".strip()
    parts = [f"<h1>{escape(title)}</h1>", _paragraph(setting)]
    parts += map(_paragraph, sentences.verdict(found))
    for number, (heading, figure) in enumerate(figures.items()):
        figure.update_layout(template="plotly_white")
        chart = figure.to_html(
            full_html=False, include_plotlyjs=not number, config={"displayModeBar": False}
        )
        parts += [f"<h2>{escape(heading)}</h2>", chart]
    for name in ERRORS:
        if len(own := rows[rows["outcome"] == name]):
            parts.append(f"<h2>{KINDS[name].label} ({escape(strategy)}): {len(own):,}</h2>")
            parts += [_paragraph(KINDS[name].meaning), _crops(store, view, own)]
    if edits := store.log.active:
        items = "".join(f"<li>{escape(edit.summary)}</li>" for edit in edits)
        parts.append(f"<h2>Edits</h2><ul>{items}</ul>")
    head = f'<meta charset="utf-8"><title>{escape(title)}</title><style>{_STYLE}</style>'
    return f'<!doctype html><html lang="en"><head>{head}</head><body>{"".join(parts)}</body></html>'


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _crops(store: Store, view: View, rows: pd.DataFrame) -> str:
    rows = rows[rows["image"].map(photo_table(store.name)["digest"]) != ""]
    rows = rows.sort_values("score", ascending=False).head(CROPS)
    tiles = []
    for row, box in zip(rows.to_dict("records"), around(rows), strict=True):
        picture = base64.b64encode(thumbnail(store.name, row["image"], box.tolist())).decode()
        caption = escape(sentences.caption(row, with_phrase=not view.composite))
        tiles.append(
            f'<figure><img alt="" src="data:image/jpeg;base64,{picture}">{caption}</figure>'
        )
    return f'<div class="crops">{"".join(tiles)}</div>'
