import numpy as np
import pandas as pd
import pytest
from PIL import Image
from streamlit.testing.v1 import AppTest

from composite_core import Study

pytestmark = pytest.mark.slow


def write_source(directory, shades):
    """Write a table whose columns the page would guess differently from the study's options."""
    directory.mkdir()
    for shade in shades:
        Image.new("L", (40, 30), shade).save(directory / f"{shade}.png")
    columns = {"type": ["new", "used"], "article": ["cup", "hat"], "colour": ["red", "blue", ""]}
    table = pd.DataFrame({name: np.resize(cells, len(shades)) for name, cells in columns.items()})
    table = table.assign(image=[f"{shade}.png" for shade in shades], sku=list(shades))
    table.to_csv(directory / "labels.csv", index=False)
    return directory


def show_add_form():
    from pages.widgets.importing import more_photos

    more_photos()


def test_the_form_starts_from_the_column_options_of_the_study(home):
    options = {"object_column": "article", "attribute_columns": ("colour",), "group_column": "sku"}
    Study.import_data(write_source(home / "first", range(12)), "shop", **options)
    app = AppTest.from_function(show_add_form, default_timeout=180)
    app.query_params["study"] = "shop"
    app.run()
    app.text_input[0].set_value(str(write_source(home / "second", range(20, 28)))).run()
    selected = {widget.label: widget.value for widget in (*app.selectbox, *app.multiselect)}
    assert not app.exception
    assert (selected["Object"], selected["Keep together"]) == ("article", "sku")
    assert selected["Attributes"] == ["colour"]
    assert app.button[-1].label == "Add 8 and run again"
