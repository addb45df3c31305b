import json

import numpy as np
import pytest
from PIL import Image

from composite_core.datasets.images import read_image
from composite_core.datasets.importing import read_dataset
from composite_core.errors import InputError

HEADER = "image,object,x1,y1,x2,y2,id"


def marked_photo(folder, orientation):
    """A white patch at (10, 5, 30, 20) in the stored pixels. Returns its upright box and size."""
    pixels, exif = np.zeros((80, 100), np.uint8), Image.Exif()
    pixels[5:20, 10:30], exif[274] = 255, orientation
    Image.fromarray(pixels).save(folder / "x.png", exif=exif)
    upright = read_image(folder / "x.png")
    return list(upright.getbbox()), upright.size


@pytest.mark.parametrize("orientation", range(1, 9))
def test_boxes_on_stored_pixels_turn_with_the_photo(tmp_path, orientation):
    box, size = marked_photo(tmp_path, orientation)
    objects = [{"names": ["patch"], "bbox": {"x": 10, "y": 5, "w": 20, "h": 15}}]
    labels = [{"filename": "x.png", "objects": objects}]
    (tmp_path / "sg_train_annotations.json").write_text(json.dumps(labels))
    dataset = read_dataset(tmp_path).dataset
    assert dataset.boxes.tolist() == [box]
    assert tuple(dataset.images.loc[0, ["width", "height"]]) == size


@pytest.mark.parametrize("orientation", range(5, 9))
@pytest.mark.parametrize("stored", [True, False])
def test_a_stated_size_overrules_the_convention(read_csv, tmp_path, orientation, stored):
    box, size = marked_photo(tmp_path, orientation)
    numbers = (10, 5, 30, 20, 100, 80) if stored else (*box, *size)
    text = "image,object,x1,y1,x2,y2,width,height\nx.png,patch," + ",".join(map(str, numbers))
    assert read_csv(text).dataset.boxes.tolist() == [box]


def test_a_resized_photo_scales_and_a_cropped_one_is_skipped(read_csv):
    imported = read_csv(
        f"{HEADER},width,height\na.jpg,cat,20,40,100,160,1,200,160\nb.jpg,cat,1,2,30,40,2,100,120"
    )
    assert imported.dataset.boxes.tolist() == [[10, 20, 50, 80]]
    assert any(notice.where == "a.jpg" and "scaled" in notice.why for notice in imported.changed)
    assert "100 x 120" in imported.skipped[0].why


def test_mostly_outside_boxes_suggest_a_resized_photo(read_csv):
    rows = [f"{name}.jpg,cat,20,20,190,70,{name}" for name in "abc"]
    with pytest.raises(InputError, match=r"row 2.*100 x 80.*resized.*2 more"):
        read_csv("\n".join([HEADER, *rows]))


def test_boxes_are_clipped_or_dropped_with_their_relations(read_csv, tmp_path, held):
    (tmp_path / "links.csv").write_text(
        "subject,predicate,object\n1,on,2\n1,ON,2\n1,on,1\n1,on,3\n4,on,3\n1,on,9\n1,on,6\n1,,2"
    )
    boxes = ["-2,5,101,20", "7,7,8,8", "120,5,130,20", "9,9,9,30", "1,2,three,4"]
    rows = [f"a.jpg,cat,{box},{id}" for id, box in enumerate(boxes, start=1)]
    text = "\n".join([HEADER, *rows, "b.jpg,cat,1,1,5,5,6"])
    imported = read_csv(text, relations=tmp_path / "links.csv")
    assert imported.dataset.boxes.tolist() == [[0, 5, 100, 20], [7, 7, 8, 8], [1, 1, 5, 5]]
    assert imported.dataset.relations.to_numpy().tolist() == [["1", "on", "2"]]
    assert held(imported) == (2, 6, 8)
    why = {notice.where: notice.why for notice in imported.skipped}
    assert "outside" in why["labels.csv, row 4"]
    assert "empty" in why["labels.csv, row 5"]
