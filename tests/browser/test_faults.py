import shutil

import psutil
import pytest
from filelock import FileLock
from playwright.sync_api import expect

from benchmarks import kills
from composite_core import Study
from composite_core.study.workers.jobs import list_jobs, start_job
from tests.browser.waiting import open_page, settle
from tests.jobs import ended


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("COMPOSITES_HOME", str(tmp_path / "home"))
    kills.write_source(tmp_path / "source", 120)
    features = tmp_path / "source" / "features.npz"
    study = Study.import_data(tmp_path / "source" / "photos", "shop", features=features)
    study.run(sample=2)
    return study


def started_with(argument):
    family = psutil.Process().children(recursive=True)
    alive = (one for one in family if one.status() != psutil.STATUS_ZOMBIE)
    return next(one for one in alive if argument in one.cmdline())


def test_a_killed_job_is_resumed_on_the_page_and_outlives_a_killed_server(shop, new_server, page):
    with FileLock(shop.folder / "run.lock") as lock, new_server() as url:
        started_with(str(start_job("run", "shop", "Training").folder)).kill()
        open_page(page, f"{url}/train")
        expect(page.get_by_text("Interrupted")).to_be_visible()
        page.get_by_role("button", name="Resume").click()
        settle(page)
        expect(page.get_by_text("Waiting for another run")).to_be_visible()
        server = started_with(f"--server.port={url.rpartition(':')[2]}")
        children = server.children(recursive=True)
        server.kill()
        lock.release()
        (job,) = map(ended, list_jobs())
    assert job.status.state == "done"
    assert shop.results().composites["validated"].notna().all()
    left = psutil.wait_procs(children, timeout=5)[1]
    assert children and all(one.status() == psutil.STATUS_ZOMBIE for one in left)


def test_moved_photos_are_found_again_from_any_page(shop, new_server, page, tmp_path):
    moved = shutil.move(tmp_path / "source", tmp_path / "elsewhere")
    with new_server() as url:
        open_page(page, url)
        page.get_by_role("link", name="Find them again").click()
        expect(page.get_by_text("120 photos are missing")).to_be_visible()
        page.get_by_label("The folder that holds them now").fill(str(moved))
        page.get_by_role("button", name="Find them").click()
        expect(page.get_by_text("120 found again")).to_be_visible()
    assert Study("shop").dataset.images["path"].str.startswith(str(moved)).all()
