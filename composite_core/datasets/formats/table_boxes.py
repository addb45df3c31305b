"""The columns in which a table may give its boxes, and the ways that it may write numbers."""

from dataclasses import replace

import pandas as pd

from composite_core.datasets.formats.sheets import Names, Sheet
from composite_core.datasets.tables import BOX_COLUMNS
from composite_core.errors import InputError

BOX_NAMES: Names = {
    "x1": ("x1", "xmin", "left", "xtl", "x", "bbox_x"),
    "y1": ("y1", "ymin", "top", "ytl", "y", "bbox_y"),
    "x2": ("x2", "xmax", "right", "xbr"),
    "y2": ("y2", "ymax", "bottom", "ybr"),
    "cx": ("cx", "x_center", "x_centre", "center_x", "xc"),
    "cy": ("cy", "y_center", "y_centre", "center_y", "yc"),
    "w": ("w", "bbox_width", "box_width", "bbox_w", "width"),
    "h": ("h", "bbox_height", "box_height", "bbox_h", "height"),
    "width": ("image_width", "img_width", "width"),
    "height": ("image_height", "img_height", "height"),
    "box": ("bbox", "box", "bounding_box"),
}
LARGEST_FRACTION = 1.5
"""Boxes with no number above this are in fractions of the photo, which they may overhang."""
_SIZE_ROLES = ["width", "height"]
_LAYOUTS = (BOX_COLUMNS, ["x1", "y1", "w", "h"], ["cx", "cy", "w", "h"])


def read_boxes(sheet: Sheet) -> pd.DataFrame:
    """x1, y1, x2, y2, the stated `width` and `height` of the photo, and whether a box is `given`.

    A cell that is blank or no number gives NaN.
    """
    return _read_columns(remove_unused_box_roles(sheet))


def remove_unused_box_roles(sheet: Sheet) -> Sheet:
    """Return `sheet` without the box roles whose columns are not its box or its photo's size."""
    layout = _layout(sheet)
    box_headings = {sheet.columns[role] for role in layout}
    size_roles = [role for role in _SIZE_ROLES if sheet.columns.get(role) not in box_headings]
    # Unlike `image_width`, a plain `width` may describe the box or the object.
    ambiguous_roles = [role for role in size_roles if sheet.columns.get(role, "").lower() == role]

    def keep_roles(roles: set[str]) -> Sheet:
        columns = sheet.columns.items()
        return replace(
            sheet, columns={r: c for r, c in columns if r in roles or r not in BOX_NAMES}
        )

    roles = {*layout, *size_roles}
    if ambiguous_roles and (not layout or _is_box_size(_read_columns(keep_roles(roles)))):
        roles -= set(ambiguous_roles)
    return keep_roles(roles)


def _is_box_size(boxes: pd.DataFrame) -> bool:
    """Return True if `width` and `height` equal the box's own size, within a pixel, in most rows.

    A box that starts at the origin is no evidence, since it may span its photo.
    """
    boxes = boxes[(boxes["x1"] > 1) | (boxes["y1"] > 1)]
    extents = boxes[["x2", "y2"]].to_numpy() - boxes[["x1", "y1"]].to_numpy()
    differences = (boxes[_SIZE_ROLES] - extents).abs().max(axis=1).dropna()
    return bool((differences <= 1).sum() > len(differences) / 2)


def _read_columns(sheet: Sheet) -> pd.DataFrame:
    layout = _layout(sheet)
    if not layout:
        blank = pd.DataFrame(index=sheet.cells.index, columns=[*BOX_COLUMNS, *_SIZE_ROLES])
        return blank.astype(float).assign(given=False)
    text = pd.DataFrame({role: sheet[role] for role in layout + _SIZE_ROLES})
    table = _numbers(sheet, text).reindex(columns=list(BOX_NAMES))
    if "cx" in layout:
        table["x1"], table["y1"] = table["cx"] - table["w"] / 2, table["cy"] - table["h"] / 2
    if "w" in layout:
        table["x2"], table["y2"] = table["x1"] + table["w"], table["y1"] + table["h"]
    given = (text[layout] != "").any(axis=1)
    return table[[*BOX_COLUMNS, *_SIZE_ROLES]].assign(given=given)


def _layout(sheet: Sheet) -> list[str]:
    for layout in _LAYOUTS:
        if all(role in sheet.columns for role in layout):
            return layout
    stray = [
        sheet.columns[role] for role in (*BOX_COLUMNS, "cx", "cy", "box") if role in sheet.columns
    ]
    if len(stray) > 1 or "box" in sheet.columns:
        raise InputError(
            f"{sheet.name}: a box cannot be read from {', '.join(stray)}. "
            "Give it as the four columns x1, y1, x2, y2, or x, y, w, h."
        )
    return []


def _numbers(sheet: Sheet, text: pd.DataFrame) -> pd.DataFrame:
    """A comma is a decimal mark or sets off thousands. The table's other numbers tell which."""
    cells = text.stack().str.normalize("NFKC").str.replace("−", "-")
    cells = cells.str.replace(r"[\s']|px$", "", regex=True)
    either = cells.str.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}")
    commas, points = (cells.str.contains(rf"\{mark}\d+$") for mark in ",.")
    decimal_comma, decimal_point = (commas & ~either).any(), (points & ~either).any()
    if (either & commas).any() and decimal_comma == decimal_point:
        (row, _), value = next(cells[either & commas].items())
        raise InputError(
            f'{sheet.name}, row {row}: "{value}" could have a decimal comma or a thousands '
            "separator. Write numbers with a decimal point and no separator."
        )
    if decimal_comma and not decimal_point:
        cells = cells.str.replace(".", "")
    cells = cells.str.replace(",", "." if decimal_comma else "")
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    return numbers.where(numbers.abs() < 1e9).unstack().reindex(text.index)
