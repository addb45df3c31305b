import pytest

from composite_core import CompositeError
from composite_core.study.transfer import apply_selector, save_selector


def test_a_saved_selector_chooses_for_another_study(full_demo, small_demo, tmp_path):
    save_selector(full_demo.results("region_attribute"), tmp_path / "selector.json")
    results = small_demo.results("region_attribute")
    table, scores = apply_selector(results, tmp_path / "selector.json")
    assert ((table["joint"] > 0) == (table["choice"] == "joint")).all()
    tested = results.margins["test_ap"].unstack().loc[results.policies.index]
    expected = tested["joint"].where(table["joint"] > 0, tested["independent"]).mean()
    assert scores["saved_selector"] == pytest.approx(expected)
    assert scores["saved_selector"] > scores["joint"]

    with pytest.raises(CompositeError, match="another kind"):
        apply_selector(small_demo.results("triplet"), tmp_path / "selector.json")


@pytest.mark.parametrize("text", ["", "[]", '{"selector": {"centre": "x"}}'])
def test_another_file_is_refused(small_demo, tmp_path, text):
    (tmp_path / "other.json").write_text(text)
    with pytest.raises(CompositeError, match="not a saved selector"):
        apply_selector(small_demo.results(), tmp_path / "other.json")
