import numpy as np
import pandas as pd
import pytest
from PIL import Image


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("COMPOSITES_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("COMPOSITES_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def labelled(tmp_path):
    """Writes a folder of photos called 0.png and so on, one for each shade, with labels.csv."""

    def write(name, shades):
        folder = tmp_path / name
        folder.mkdir()
        for number, shade in enumerate(shades):
            Image.new("L", (40, 30), shade).save(folder / f"{number}.png")
        rows = np.arange(len(shades))
        table = {"id": rows, "image": [f"{n}.png" for n in rows], "object": "mug"}
        boxes = {"x1": 1, "y1": 1, "x2": 9, "y2": 9}
        words = {"attributes": [f"shade {shade}" for shade in shades]}
        pd.DataFrame(table | boxes | words).to_csv(folder / "labels.csv", index=False)
        return folder

    return write
