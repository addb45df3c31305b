"""Users' text stays text. Nearly every Streamlit label is Markdown; options of a select box,
cells of `st.dataframe` and `st.text` are not.
"""

import re
from collections.abc import Mapping
from html import escape

import streamlit as st

VERDICT_SCOPE = (
    "Verdicts pool evidence across phrases, and are tuned on the training photos so that about "
    "four in five hold. They speak of linear detectors on these features."
)
TWO_WAYS = (
    "A **joint** detector learns a whole phrase. **Independent** detectors learn one word each, "
    "and are multiplied."
)
_JOINER = "\u2060"


def plain(text: str) -> str:
    """Markdown that shows exactly this text."""
    # Links, icons, emoji and arrows are found after escapes are undone. An invisible joiner
    # inside them is what keeps them text.
    text = re.sub(r"(:(?=\S)|@|(?<=www)(?=\.)|[<>-](?=[-=>]))", rf"\1{_JOINER}", text, flags=re.I)
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split()))


def card(sentence: str, colour: str, detail: str | None = None) -> None:
    """A page's main finding."""
    st.html(card_html(sentence, colour, detail))


def card_html(sentence: str, colour: str, detail: str | None = None) -> str:
    more = f"<small>{escape(detail)}</small>" if detail else ""
    paint = f"border-color:{colour};background:{colour}1c"
    return f'<div class="verdict" style="{paint}">{escape(sentence)}{more}</div>'


def legend(colours: Mapping[str, str]) -> None:
    """A row of swatches, from labels to colours."""
    items = (
        f'<span><span class="swatch" style="background:{colour}"></span>{escape(label)}</span>'
        for label, colour in colours.items()
    )
    st.html(f'<div class="legend">{"".join(items)}</div>')
