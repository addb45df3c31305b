import io
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from filelock import FileLock
from PIL import Image
from streamlit.testing.v1 import AppTest

from composite_core import Study
from composite_core.composites import Composite
from composite_core.study.editing.log import Change
from composite_core.study.workers.jobs import list_jobs

PAGES = Path(__file__).parents[2] / "pages"


def dashboard(folder, opened):
    import streamlit as st

    from pages.widgets import sidebar

    names = ("results", "composite", "train", "find")
    pages = [st.Page(folder / f"{name}.py", default=name == opened) for name in names]
    page = st.navigation(pages)
    if sidebar.show({"Pages": pages}):
        page.run()


def visit(page, **parameters):
    app = AppTest.from_function(dashboard, args=(PAGES, page), default_timeout=240)
    app.query_params.update(parameters)
    return sound(app.run())


def sound(app):
    assert not app.exception
    return app


def button(app, label):
    return next(one for one in app.button if one.label == label)


def choose(app, label, value):
    return sound(next(g for g in app.button_group if g.label == label).set_value(value).run())


def html(app):
    return "".join(element.proto.body for element in app.get("html"))


def finished():
    for _ in range(2400):
        if not any(job.status.active for job in list_jobs()):
            return list_jobs()
        time.sleep(0.1)
    pytest.fail("A job is stuck")


@pytest.fixture
def copy(small_demo, home):
    shutil.copytree(small_demo.folder, home / "studies" / "copy")
    return Study("copy")


def commonest(study, task):
    return Composite.from_key(study.results(task).composites["test_instances"].idxmax())


def test_a_query_follows_a_label_edit(copy):
    def shown():
        app = visit("find", study="copy", mode="attributes", words=Composite(attributes=words).key)
        return html(app)

    words = commonest(copy, "object_attribute").attributes
    attributes = copy.dataset.attributes
    regions = attributes.loc[attributes["attribute"] == words[0], "region"]
    words += (attributes[attributes["region"].isin(regions)]["attribute"].value_counts().index[1],)
    before = shown()
    changes = [Change("ignore", region) for region in regions[::2]]
    copy.log.add(lambda: ("Half are left out", changes))
    assert shown() != before
    copy.undo()
    assert shown() == before


def test_find_offers_a_word_that_an_edit_has_brought(copy):
    def offered():
        return visit("find", study="copy", mode="attributes").multiselect[0].options

    assert "mauve" not in offered()
    changes = [Change("attribute", one, "mauve", "yes") for one in copy.dataset.regions["id"][::3]]
    copy.log.add(lambda: ("A new word", changes))
    assert "mauve" in offered()


def test_a_cancelled_job_can_be_resumed(copy):
    app = visit("train", study="copy", every="True")
    with FileLock(copy.folder / "run.lock"):
        sound(button(app, "Train").click().run())
        button(app, "Cancel").click().run()
        finished()
        assert len(sound(app.run()).get("progress")) == 0
        sound(button(app, "Resume").click().run())
        assert [one.status.active for one in list_jobs()] == [True]


def test_a_links_settings_are_used_or_refused_in_words(small_demo):
    app = visit("train", study="demo", every="True", cost="2.5", crops="True", tasks="triplet")
    assert any(r"SVM cost" in caption.value and "2" in caption.value for caption in app.caption)
    for cost in ("words", "1e9", "nan"):
        app = visit("train", study="demo", every="True", cost=cost)
        assert "SVM cost cannot be" in app.error[0].value
        assert button(app, "Train").disabled
    assert button(visit("train", study="demo", every="True", tasks="-"), "Train").disabled


def test_an_own_study_waits_for_a_button_and_a_failed_download_can_be_retried(copy, monkeypatch):
    shutil.rmtree(copy.folder / "runs")
    record = copy.folder / "study.json"
    record.write_text(record.read_text().replace('"synthetic": true', '"synthetic": false'))
    copy.save_settings(copy.settings.changed(backbone="resnet18.a1_in1k"))
    app = visit("train", study="copy")
    assert any("to validate" in caption.value for caption in app.caption)
    assert not list_jobs()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(copy.folder.parents[1] / "no models"))
    button(app, "Run the study").click().run()
    finished()
    assert "could not be loaded" in sound(app.run()).error[0].value
    button(app, "Try again").click().run()
    assert [job.status.active for job in list_jobs()] == [True]


def test_other_settings_make_an_experiment_of_a_triplet(copy):
    triplet, usual = commonest(copy, "triplet"), copy.settings
    app = visit("train", study="copy", composite=triplet.key, cost="2")
    with FileLock(copy.folder / "run.lock"):
        assert len(sound(button(app, "Train").click().run()).get("progress")) == 1
    assert [job.status.state for job in finished()] == ["done"]
    app = sound(app.run())
    assert app.header[0].value == "Run 2"
    assert len(app.get("bidi_component")) == 2
    assert (
        "Validation AP, own settings" in visit("train", study="copy", tab="Scores").table[0].value
    )
    assert list(visit("train", study="copy", tab="All runs").dataframe[0].value["Settings"]) == [
        "Experiment. SVM cost: 2",
        "The study's own",
    ]
    assert (copy.settings, copy.current_run.number) == (usual, 1)
    assert visit("train", study="copy", run="1").header[0].value == "Run 1"
    assert 'class="link"' in html(visit("find", study="copy", run="2", q=triplet.phrase))


def test_a_threshold_hides_found_boxes_and_keeps_true_ones(small_demo):
    app = visit("find", study="demo", q=commonest(small_demo, "triplet").phrase)
    before = html(app)
    after = html(sound(app.select_slider(key="threshold").set_value(0.9).run()))
    assert before.count('class="box"') > after.count('class="box"')
    assert before.count("box dashed") == after.count("box dashed") > 0
    assert "Finds " in after


def test_every_order_and_the_heat_maps_show_photos(small_demo):
    app = visit("find", study="demo", composite=commonest(small_demo, "object_attribute").key)
    for order in ("worst", "disagreement", "false_alarms"):
        assert ("box dashed" in html(choose(app, "Show first", order))) == (order != "false_alarms")
    assert "Evidence for" in html(sound(app.toggle[0].set_value(True).run()))


def test_searching_leaves_slow_libraries_out_of_the_server(small_demo):
    script = (
        "import runpy, sys; visit = runpy.run_path(sys.argv[1])['visit']; "
        "visit('train', study='demo'); "
        "assert visit('find', study='demo', q='person wearing red hat').dataframe; "
        "assert not {'torch', 'umap'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, __file__], cwd=PAGES.parent, check=True)


def test_an_unknown_word_gets_the_nearest(small_demo):
    assert "person" in visit("find", study="demo", q="red persn").warning[0].value


def test_a_photos_own_graph_is_grounded_by_each_policy(small_demo):
    app = sound(button(visit("find", study="demo"), "A test photo's graph").click().run())
    assert "box dashed" in html(app)
    factors = choose(app, "Strategy for each phrase", "independent").dataframe[0].value
    assert "independent" in set(factors["Strategy"]) <= {"", "independent", "layout"}
    assert factors["Probability"].between(0, 100).all()


def test_an_upload_is_grounded_or_refused_in_words(small_demo):
    app = visit("find", study="demo", q="person wearing hat; red hat")
    choose(app, "Search in", "Your photo")
    sound(app.file_uploader[0].set_value(("notes.png", b"words", "image/png")).run())
    assert "not a photo" in app.warning[0].value
    Image.new("RGB", (1, 1)).save(dot := io.BytesIO(), "PNG")
    sound(app.file_uploader[0].set_value(("dot.png", dot.getvalue(), "image/png")).run())
    assert "<span>hat</span>" in html(app)
