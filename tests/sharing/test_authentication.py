"""Tokens and cookies, against dashboards that these tests start on loopback."""

import os
import shlex
import stat
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import url2pathname

import pytest
from websockets.exceptions import InvalidStatus

from benchmarks.servers import Server, find_free_port, start_dashboard
from benchmarks.visitors import tab
from composite_core.sharing.audience import Audience
from composite_core.sharing.credentials import Credentials

pytestmark = pytest.mark.slow


def send_request(server, path, body=None):
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        connection.request("POST" if body else "GET", path, body, {"Cookie": server.cookie})
        response = connection.getresponse()
        response.text = response.read().decode(errors="replace")
        return response


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    return {"COMPOSITES_HOME": str(tmp_path_factory.mktemp("home"))}


@pytest.fixture(scope="module")
def owner(environment):
    with start_dashboard(**environment) as server:
        yield server


@pytest.fixture(scope="module")
def visitor(environment):
    with start_dashboard("--share", **environment) as server:
        yield server


@pytest.mark.parametrize(("role", "instruction"), [("owner", "terminal"), ("visitor", "QR code")])
def test_a_request_without_the_token_gets_only_instructions(role, instruction, request):
    server = request.getfixturevalue(role)
    anonymous = Server(server.port)
    for path in ("/", "/?token=", "/?token=%C3%A4", "/thumbnail?study=demo", "/media/x"):
        response = send_request(anonymous, path)
        assert (response.status, response.getheader("set-cookie")) == (401, None)
        assert instruction in response.text and server.token not in response.text
    with pytest.raises(InvalidStatus):
        tab(anonymous)
    assert send_request(anonymous, "/_stcore/health").text == "ok"
    assert send_request(server, "/").status == 200
    with tab(server) as websocket:
        assert websocket.response.status_code == 101


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/?token={}", "/"),
        ("/find?q=red+chair&token={}&w=a%26b&w=", "/find?q=red+chair&w=a%26b&w="),
    ],
)
@pytest.mark.parametrize("has_cookie", [False, True])
def test_the_redirect_keeps_the_deep_link_and_drops_the_token(owner, path, expected, has_cookie):
    path = path.format(owner.token)
    response = send_request(owner if has_cookie else Server(owner.port), path)
    assert response.status == 303
    assert urljoin(owner.url + path, response.getheader("location")) == owner.url + expected
    assert "HttpOnly" in response.getheader("set-cookie")


def test_the_login_form_accepts_the_token_or_the_whole_link(owner):
    anonymous = Server(owner.port)
    for text in (owner.token, f"{owner.url}/?token={owner.token}"):
        response = send_request(anonymous, "/find?q=x", f"password={text}")
        assert response.getheader("set-cookie").startswith(owner.cookie)
    assert send_request(anonymous, "/", "password=").status == 401


def test_a_visitors_token_and_cookie_do_not_open_the_owners_dashboard(owner, visitor):
    assert send_request(Server(owner.port), f"/?token={visitor.token}").status == 401
    assert send_request(replace(owner, cookie=visitor.cookie), "/").status == 401
    both_cookies = f"{owner.cookie}; {visitor.cookie}"
    for server in (owner, visitor):
        assert send_request(replace(server, cookie=both_cookies), "/").status == 200


def test_the_cookie_is_valid_for_a_new_process_on_another_port(owner, environment):
    with start_dashboard(**environment) as restarted:
        assert send_request(replace(restarted, cookie=owner.cookie), "/").status == 200


def test_credentials_differ_with_the_key_the_shared_studies_and_the_password():
    audiences = [
        Audience(),
        Audience("0.0.0.0"),
        Audience(studies=("birds",)),
        Audience(studies=("birds", "exam")),
        Audience(studies=("birds",), password="first"),
        Audience("0.0.0.0", password="first"),
        Audience("0.0.0.0", password="second"),
    ]
    credentials = [
        Credentials.from_secret_key(key, audience) for key in (b"a", b"b") for audience in audiences
    ]
    values = [value for one in credentials for value in (one.cookie_name, one.cookie_value)]
    values += [one.token for one in credentials if not one.password]
    assert len(set(values)) == len(values)
    assert {one.token for one in credentials if one.password} == {""}


@pytest.mark.skipif(os.name != "posix", reason="The mock browser is a shell script")
def test_the_browser_gets_the_token_in_a_private_file_that_is_removed(owner, environment, tmp_path):
    browser, arguments_path, port = tmp_path / "browser", tmp_path / "arguments", find_free_port()
    browser.write_text(f'#!/bin/sh\necho "$@" > {shlex.quote(str(arguments_path))}\n')
    browser.chmod(0o700)
    start = "from composite_core.cli import main; main()"
    variables = os.environ | environment | {"BROWSER": str(browser), "HOME": str(tmp_path)}
    command = [sys.executable, "-c", start, "app", "--port", str(port)]
    with subprocess.Popen(command, env=variables) as process:
        try:
            deadline = time.monotonic() + 120
            while not (arguments_path.exists() and (uri := arguments_path.read_text().strip())):
                assert time.monotonic() < deadline, "The browser was not started"
                time.sleep(0.05)
            redirect_path = Path(url2pathname(uri, require_scheme=True))
            assert owner.token not in uri
            assert stat.S_IMODE(redirect_path.stat().st_mode) == 0o600
            assert f"url=http://127.0.0.1:{port}/?token={owner.token}" in redirect_path.read_text()
        finally:
            process.terminate()
    assert not redirect_path.exists()
