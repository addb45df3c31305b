"""Pictures as plain HTML: the browser fetches each when it scrolls into view, and keeps it."""

import base64
import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import pandas as pd
import streamlit as st
from PIL import Image, ImageOps

from composite_core.datasets.tables import BOX_COLUMNS
from composite_core.plots import style
from composite_core.study.views.thumbnails import jpeg, photo_table
from pages.widgets.thumbnails import thumbnail_urls

_PHOTO_SIZE = 800
_TALLEST_PHOTO = "26rem"


@dataclass(frozen=True)
class Box:
    """`corners` are x1, y1, x2, y2 in the photo's pixels. A line joins it to the box `link_to`."""

    corners: Sequence[float]
    colour: str = style.FOUND
    label: str = ""
    dashed: bool = False
    link_to: Sequence[float] | None = None


def crop_gallery(
    study: str, crops: pd.DataFrame, key: str, per_page: int = 48, tile: int = 88
) -> None:
    """`crops` has `image` and x1, y1, x2, y2, and perhaps `id`, `caption` and `colour`."""
    pages = math.ceil(len(crops) / per_page)
    place = st.container(key=key)
    page = st.pagination(pages, key=f"{key}.{len(crops)}") if pages > 1 else 1
    shown = crops.iloc[(page - 1) * per_page : page * per_page]
    urls = thumbnail_urls(study, shown["image"], shown[BOX_COLUMNS].to_numpy(), 2 * tile)
    tiles = [
        _figure(
            f'<img class="crop" loading="lazy" src="{escape(url)}" '
            f'alt="{escape(crop.get("caption", "An example"))}" '
            f'data-id="{escape(str(crop.get("id", "")))}" '
            f'style="border-color:{crop.get("colour", "transparent")}">',
            crop.get("caption", ""),
        )
        for url, crop in zip(urls, shown.to_dict("records"), strict=True)
    ]
    with place:
        photo_grid(tiles, tile)


def photo(
    study: str, image: str, boxes: Sequence[Box] = (), caption: str = "", overlay: str = ""
) -> str:
    """HTML of a study's photo with boxes, for `photo_grid`. `overlay` is a picture's URL."""
    width, height = photo_table(study).loc[image, ["width", "height"]]
    (url,) = thumbnail_urls(study, [image], size=_PHOTO_SIZE)
    return _photo([url, overlay], width, height, boxes, caption)


def own_photo(
    pixels: Image.Image, boxes: Sequence[Box] = (), caption: str = "", overlay: str = ""
) -> str:
    """As `photo`, for one from outside the study."""
    small = jpeg(ImageOps.contain(pixels, (_PHOTO_SIZE, _PHOTO_SIZE)))
    url = f"data:image/jpeg;base64,{base64.b64encode(small).decode()}"
    return _photo([url, overlay], *pixels.size, boxes, caption)


def photo_grid(photos: Sequence[str], tile: int = 280, fill: bool = False) -> None:
    """As many columns as fit, each at least `tile` pixels wide. To `fill`, one per photo."""
    width = f"max({tile}px,{90 / max(len(photos), 3):.0f}%)" if fill else f"{tile}px"
    st.html(f'<div class="gallery" style="--tile:min({width},100%)">{"".join(photos)}</div>')


def _figure(content: str, caption: str) -> str:
    below = f"<figcaption>{escape(caption)}</figcaption>" if caption else ""
    return f"<figure>{content}{below}</figure>"


def _photo(urls: list[str], width: int, height: int, boxes: Sequence[Box], caption: str) -> str:
    alt = escape(caption or "A photo")
    layers = [f'<img loading="lazy" src="{escape(url)}" alt="{alt}">' for url in urls if url]
    layers += [_box(box, width, height) + _link(box, width, height) for box in boxes]
    shape = f"aspect-ratio:{width}/{height};max-width:calc({_TALLEST_PHOTO}*{width / height:.4f})"
    return _figure(f'<div class="photo" style="{shape}">{"".join(layers)}</div>', caption)


def _box(box: Box, width: int, height: int) -> str:
    x1, y1, x2, y2 = box.corners
    place = (
        f"left:{x1 / width:.2%};top:{y1 / height:.2%};"
        f"width:{(x2 - x1) / width:.2%};height:{(y2 - y1) / height:.2%}"
    )
    label = f"<span>{escape(box.label)}</span>" if box.label else ""
    kind = "box dashed" if box.dashed else "box"
    return f'<div class="{kind}" style="{place};color:{box.colour}">{label}</div>'


def _link(box: Box, width: int, height: int) -> str:
    if box.link_to is None:
        return ""
    start, end = (complex(x1 + x2, y1 + y2) / 2 for x1, y1, x2, y2 in (box.corners, box.link_to))
    step = end - start
    return (
        f'<div class="link" style="left:{start.real / width:.2%};top:{start.imag / height:.2%};'
        f"width:{abs(step) / width:.2%};color:{box.colour};"
        f'transform:rotate({math.atan2(step.imag, step.real):.4f}rad)"></div>'
    )
