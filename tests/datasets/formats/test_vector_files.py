import pytest

from composite_core.datasets.formats.vector_files import read_vectors

CLEAN = "id,a,b\ncafé,0.5,-1\n007,2,1.25\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "cp1252"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace(",", ";").replace(".", ","), "utf-8-sig"),
        (CLEAN.replace("\n", ",\n"), "utf-8"),
        (CLEAN.replace("é", "e\u0301") + ",,\n", "utf-8"),
        (",id,a,b\n0,café,0.5,-1\n1,007,2,1.25\n", "utf-8"),
    ],
)
def test_features_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "features.csv").write_bytes(text.encode(encoding))
    ids, matrix = read_vectors(tmp_path / "features.csv")
    assert (ids.tolist(), matrix.tolist()) == (["café", "007"], [[0.5, -1], [2, 1.25]])
