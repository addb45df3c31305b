import json
import tarfile
import threading
import time
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from PIL import Image
from streamlit.testing.v1 import AppTest

from composite_core import Study
from composite_core.errors import InputError
from composite_core.study.managing.downloads import download, downloads_folder
from composite_core.study.workers.jobs import list_jobs


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    """Serves a small aPascal on loopback, in place of the real addresses."""
    labels, photos = tmp_path / "attribute_data", tmp_path / "VOCdevkit"
    labels.mkdir(), photos.mkdir()
    (labels / "attribute_names.txt").write_text("furry\nwet\n")
    (labels / "apascal_train.txt").write_text(
        "".join(f"{n}.jpg cat 2 2 9 9 1 0\n" for n in range(8))
    )
    for n in range(8):
        Image.new("L", (20, 20), 20 * n).save(photos / f"{n}.jpg")
    served = SimpleNamespace(files={}, asked=[], cut=None, ranges=True, kind="application/x-tar")
    for name, folder in (
        ("attribute_data.tar.gz", labels),
        ("VOCtrainval_14-Jul-2008.tar", photos),
    ):
        with tarfile.open(tmp_path / name, "w:gz" if name.endswith("gz") else "w") as archive:
            archive.add(folder, folder.name)
        served.files[f"/{name}"] = (tmp_path / name).read_bytes()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            wanted = self.headers.get("Range")
            served.asked.append(wanted)
            if self.path not in served.files:
                return self.send_error(404)
            start = int(wanted[6:-1]) if wanted and served.ranges else 0
            body = served.files[self.path][start:]
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Content-Type", served.kind)
            self.end_headers()
            self.wfile.write(body[: served.cut])

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setenv("COMPOSITES_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "*")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        server.shutdown()


def test_the_command_shows_terms_and_size_and_fetches_only_once_agreed(mirror, composites):
    command = partial(composites, "download", "apascal")
    status, _, said = command()
    assert (status, mirror.asked) == (2, [])
    assert "0.6 GB" in said and "research and teaching" in said
    status, output, _ = command("--yes", "--json")
    assert (status, json.loads(output)["counts"]["regions"]) == (0, 8)
    assert command("--yes", "--name", "again")[0] == 0
    assert (Study.names(), len(mirror.asked)) == (["again", "apascal"], 2)


@pytest.mark.slow
def test_the_button_starts_a_job_that_makes_the_study():
    script = "from pages.widgets.public_sets import public_sets; public_sets()"
    app = AppTest.from_string(script, default_timeout=120).run()
    assert app.button("get.apascal").disabled
    app.checkbox[0].check().run().button("get.apascal").click().run()
    while (job := list_jobs("apascal")[0]).status.active:
        time.sleep(0.2)
    assert job.status.state == "done"
    assert Study("apascal").record["counts"]["images"] == 8


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_download_resumes(mirror, ranges):
    mirror.cut, mirror.ranges = 1000, ranges
    with pytest.raises(InputError, match="Try again to resume"):
        download("apascal")
    mirror.cut = None
    download("apascal")
    assert mirror.asked == [None, None, "bytes=1000-"]
    for name, content in mirror.files.items():
        assert (downloads_folder() / name[1:]).read_bytes() == content


def test_a_dead_link_says_where_to_put_the_file(mirror):
    content = mirror.files.pop("/attribute_data.tar.gz")
    with pytest.raises(InputError, match="404") as failure:
        download("apascal")
    assert f"put it in {downloads_folder()}" in str(failure.value)
    (downloads_folder() / "attribute_data.tar.gz").write_bytes(content)
    assert list(download("apascal").rglob("apascal_train.txt"))


def test_a_web_page_is_not_taken_for_the_archive(mirror):
    mirror.kind = "text/html"
    with pytest.raises(InputError, match="a web page"):
        download("apascal")
