import pytest

from composite_core.datasets.formats.columns import guess_columns

ROWS = [
    f"p{n}.JPG;{'cup' if n % 2 else 'mug'};{'red' if n % 3 else 'blue'};{n % 3}.5" for n in range(9)
]


@pytest.mark.parametrize("title", ["", "Our catalogue\n\n"])
@pytest.mark.parametrize("header", ["Bild;Art;Farbe;Preis", "Filename;Class;Colour;Price"])
def test_columns_are_guessed_from_headings_or_else_from_cells(tmp_path, title, header):
    (tmp_path / "t.csv").write_text(title + "\n".join([header, *ROWS]))
    guess = guess_columns(tmp_path / "t.csv")
    assert [guess.image, guess.object, *guess.attributes] == header.split(";")[:3]
