import pytest

from composite_core import CompositeError
from tests.pages.test_errors import text_of, visit
from tests.small_studies import generate_feature_data, import_study

pytestmark = pytest.mark.slow

TASK = "image_attribute"


@pytest.fixture
def study(tmp_path):
    """A study whose only run predates an addition, as after a cancelled add job."""
    first, second = tmp_path / "first.npz", tmp_path / "second.npz"
    study = import_study(generate_feature_data(first), features=first)
    study.run()
    study.add_photos(generate_feature_data(second, 40, "added"), features=second)
    return study


def test_errors_offers_a_run_after_a_cancelled_add(study, monkeypatch):
    monkeypatch.setattr("pages.widgets.errors.outdated_run.start_job", lambda *_: study.run())
    app = visit(study, task=TASK)
    assert "Photos were added or changed after run 1" in text_of(app)
    assert [button.label for button in app.button] == ["Run on all photos"]
    app.button[0].click().run()
    assert not app.exception
    assert "Independent scores AP" in text_of(app)


def test_an_earlier_run_leads_to_the_current_one(study):
    study.run()
    app = visit(study, task=TASK, run="1")
    assert [button.label for button in app.button] == ["Show run 2"]
    app.button[0].click().run()
    assert "Independent scores AP" in text_of(app)


def test_compare_leaves_out_runs_on_earlier_images(study):
    study.run()
    text = text_of(visit(study, task=TASK, tab="Compare"))
    assert "left out: run 1." in text
    assert "(Run 2, joint)" in text


def test_an_export_is_refused_before_any_training(study, tmp_path):
    with pytest.raises(CompositeError, match="after run 1, so it cannot be exported"):
        study.export(tmp_path / "export")
