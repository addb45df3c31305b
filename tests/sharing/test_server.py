"""Real servers, each reached on loopback only."""

import http.client
import os
import shutil
import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from urllib.parse import urlencode

import pytest
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.exceptions import InvalidStatus

from benchmarks.servers import Server
from benchmarks.visitors import crowd, shared, tab, visit
from composite_core.serving import app_path
from tests.copies import copy_of

PAGES = {
    "": ["Phrases"],
    "composite": ["Statistics"],
    "find": [""],
    "learn": [""],
    "train": ["Curves", "All runs"],
    "data": ["New study", "This study", "Add photos", "Public data sets"],
    "errors": ["Breakdown", "Slices", "Compare", "Edits and export"],
}
CHANGES = ["Upload a zip", "give a path", "Rename", "Delete", "Download the full", "Undo"]
CHANGES += ["Retrain those", "What to train", "Import your", "own columns", "Your photo", "Tick c"]
# Streamlit's look-ups would be reported here, and go no further.
NO_LOOKUPS = """
import sys
from streamlit import net_util
from streamlit.web.cli import main
net_util.get_external_ip = net_util.get_internal_ip = lambda: print("LOOKED UP", flush=True)
main(sys.argv[1:])
"""


def ask(dashboard, path, method="GET", body=None, **headers):
    with closing(
        http.client.HTTPConnection("127.0.0.1", dashboard.port, timeout=120)
    ) as connection:
        connection.request(method, path, body, {"Cookie": dashboard.cookie} | headers)
        answer = connection.getresponse()
        answer.text = answer.read().decode(errors="replace")
        return answer


def thumbnail(study, image=None):
    image = image or study.dataset.images["id"].iloc[0]
    return f"/thumbnail?{urlencode({'study': study.name, 'image': image})}"


@contextmanager
def bound_widely(folder, script=None, **environment):
    """Yields the server, and a list that ends up with what the server printed."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = ["--server.address=0.0.0.0", f"--server.port={port}", "--server.headless=true"]
    command = [sys.executable, "-c", NO_LOOKUPS, "run", script or app_path(), *options]
    streams = {"stdout": subprocess.PIPE, "encoding": "utf-8"}
    environment = os.environ | {"PYTHONIOENCODING": "utf-8"} | environment
    with subprocess.Popen(command, cwd=folder, env=environment, **streams) as server:
        try:
            printed = []
            while not printed or "Ctrl+C" not in printed[-1]:
                printed.append(server.stdout.readline())
                assert printed[-1], "It did not start"
            yield Server.from_output(port, "".join(printed)), printed
        finally:
            server.terminate()
            printed += server.stdout
    assert "LOOKED UP" not in "".join(printed)


def test_a_wide_binding_shows_only_the_demo_and_changes_nothing(small_demo, tmp_path):
    private = copy_of(small_demo)
    phrase = small_demo.results().composites["phrase"].iloc[0]
    with bound_widely(tmp_path) as (dashboard, printed):
        assert "█" in "".join(printed) and "Visitors see only: demo." in "".join(printed)
        assert ask(dashboard, thumbnail(small_demo)).status == 200
        assert ask(dashboard, thumbnail(private)).status == 404
        path = small_demo.dataset.images["path"].iloc[0]
        for image in (path, "../study.json", f"photos/{os.path.split(path)[1]}/.."):
            assert ask(dashboard, thumbnail(small_demo, image)).status == 404
        assert ask(dashboard, "/_stcore/upload_file/a/b", "PUT", b"x").text.endswith("read-only.")
        assert ask(dashboard, "/_stcore/metrics").status == 403
        assert ask(dashboard, "/", Host="other.example").status == 400
        with pytest.raises(InvalidStatus):
            tab(dashboard, origin="http://other.example")
        with tab(dashboard) as own:
            visits = [
                visit(own, page, study="demo", tab=label, q=phrase)
                for page, labels in PAGES.items()
                for label in labels
            ]
            assert "not on this computer" in visit(own, "", study=private.name).received
    assert [error for one in visits for error in one.errors] == []
    received = "".join(one.received for one in visits)
    assert "Independent scores AP" in received and "Precision and recall" in received
    secrets = [private.name, str(small_demo.folder.parent), str(app_path().parent)]
    assert [text for text in secrets + CHANGES if text in received] == []


@pytest.mark.parametrize(("password", "is_told"), [("", False), ("known", True)])
def test_only_the_password_tells_of_the_checkout(small_demo, tmp_path, password, is_told):
    checkout, temporary = tmp_path / "checkout", tmp_path / "temporary"
    for folder in ("pages", ".streamlit"):
        shutil.copytree(app_path().with_name(folder), checkout / folder)
    script = shutil.copy(app_path(), checkout)
    for command in (
        "init --initial-branch main",
        "-c user.name=test -c user.email=test@example.invalid commit --allow-empty --message test",
        "remote add origin https://github.com/example/example.git",
        "update-ref refs/remotes/origin/main HEAD",
        "branch --set-upstream-to origin/main",
    ):
        subprocess.run(["git", *command.split()], cwd=checkout, check=True, capture_output=True)
    (checkout / "exam answers.txt").touch()
    temporary.mkdir()
    given = {"COMPOSITES_PASSWORD": password, "TMPDIR": str(temporary)}
    with bound_widely(tmp_path, script, **given) as (dashboard, _):
        cookie = ask(dashboard, "/", "POST", f"password={password}").getheader("set-cookie", "")
        with tab(
            Server(dashboard.port, cookie=dashboard.cookie or cookie.partition(";")[0])
        ) as own:
            received = visit(own, "").received
            for request in ("load_git_info", "app_heartbeat"):
                own.send(BackMsg(**{request: True}).SerializeToString())
            while not ForwardMsg.FromString(answer := own.recv(120)).heartbeat_ack:
                received += answer.decode(errors="replace")
    assert "Joint or independent?" in received
    assert ("exam answers" in received, tmp_path.name in received) == (is_told, is_told)
    assert list(temporary.glob("*/app.py")) == []


def test_damage_tells_visitors_no_path(small_demo):
    study = copy_of(small_demo)
    study.edit("exclude", study.errors().breakdown().rows.query("region != ''")[:1])
    picture = thumbnail(study)
    with shared(study) as dashboard, tab(dashboard) as own:
        stale = visit(own, "", study=study.name).received
        shutil.rmtree(study.folder / "photos")
        texts = [ask(dashboard, picture).text]
        for table in study.folder.glob("runs/*/*/detections.parquet"):
            table.unlink()
        visits = [visit(own, "train", study=study.name)]
        (study.folder / "study.json").write_text("{")
        visits.append(visit(own, "", study=study.name))
    assert "labels were corrected" in stale and "Retrain" not in stale
    assert all("whoever shared" in error for one in visits for error in one.errors or [""])
    for text in texts + [one.received for one in visits]:
        assert study.folder.parents[1].name not in text and ".py" not in text


def test_a_password_guards_everything_and_opens_everything(small_demo, tmp_path):
    private = copy_of(small_demo)
    with bound_widely(tmp_path, COMPOSITES_PASSWORD="äpfel & x") as (dashboard, printed):
        for path in ("/", thumbnail(private), "/_stcore/health", "/media/x"):
            assert ask(dashboard, path).status == 401
        with pytest.raises(InvalidStatus):
            tab(dashboard)
        wrong = ask(dashboard, "/", "POST", "password=guess")
        assert (wrong.status, wrong.getheader("set-cookie")) == (401, None)
        right = ask(dashboard, "/find?q=x", "POST", urlencode({"password": "äpfel & x"}))
        assert right.getheader("location") == "./find?q=x"
        cookie = right.getheader("set-cookie").partition(";")[0]
        assert ask(dashboard, thumbnail(private), Cookie=cookie).status == 200
        assert ask(dashboard, "/", Cookie=cookie + "x").status == 401
        assert ask(dashboard, "/", Cookie=cookie, Host="other.example").status == 400
        with tab(Server(dashboard.port, cookie=cookie)) as own:
            assert "Upload a zip" in visit(own, "data", study=private.name).received
    assert "pfel" not in "".join(printed)


def test_thirty_visitors_get_their_maps_and_none_is_computed_twice(small_demo):
    found = crowd(small_demo, maps=3)
    assert (found.visitors, found.errors, found.repeated) == (30, [], 0)
    assert 0 < found.computed <= 2 * found.asked + 2
