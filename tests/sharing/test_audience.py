import asyncio
import socket

import pytest

from composite_core.sharing import gate
from composite_core.sharing.addresses import network_addresses
from composite_core.sharing.audience import Audience
from composite_core.sharing.gate import Gate


@pytest.mark.parametrize(
    ("address", "name", "password", "studies", "read_only"),
    [
        ("127.0.0.1", "127.0.0.1", "", "", False),
        ("localhost", "localhost", "", "", False),
        ("::1", "0.0.0.0", "", "", False),
        ("", "localhost", "", "", True),
        ("0.0.0.0", "127.0.0.1", "", "", True),
        ("::", "127.0.0.1", "", "", True),
        ("192.0.2.7", "127.0.0.1", "", "", True),
        ("127.0.0.1", "lab.example", "", "", True),
        ("0.0.0.0", "127.0.0.1", "secret", "", False),
        ("0.0.0.0", "127.0.0.1", "secret", "a, b", True),
    ],
)
def test_who_gets_the_read_only_mode(address, name, password, studies, read_only, monkeypatch):
    monkeypatch.setenv("COMPOSITES_PASSWORD", password)
    monkeypatch.setenv("COMPOSITES_SHARE", studies)
    audience = Audience.from_environment(address, name)
    assert audience.is_class == read_only
    assert "secret" not in repr(audience)


def test_addresses_are_found_without_connecting(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("It connected"))
    assert "127.0.0.1" not in network_addresses()


def scope(kind="http", client="127.0.0.1", **headers):
    pairs = [(name.encode(), value.encode()) for name, value in headers.items()]
    return {"type": kind, "client": (client, 1), "headers": pairs}


async def ignore(*_):
    pass


def passes(audience, request):
    reached = []

    async def app(*_):
        reached.append(True)

    asyncio.run(Gate(app, audience)(request, ignore, ignore))
    return bool(reached)


WIDE = Audience("192.0.2.7")


@pytest.mark.parametrize(
    ("audience", "request_", "expected"),
    [
        (Audience(), scope(host="localhost:1"), True),
        (Audience(), scope(host="[::1]:1", client="::ffff:127.0.0.1"), True),
        (Audience(), scope(host="localhost:1", client="192.0.2.9"), False),
        (Audience(), scope(host=socket.gethostname() + ".local"), False),
        (Audience(), scope(), False),
        (Audience(), scope(host="[bad"), False),
        (WIDE, scope(host="192.0.2.7:1", client="192.0.2.9"), True),
        (WIDE, scope(host="other.example:1"), False),
        (WIDE, scope("websocket", host="192.0.2.7:1", origin="http://192.0.2.7:1"), True),
        (WIDE, scope("websocket", host="192.0.2.7:1", origin="http://192.0.2.7:2"), False),
        (WIDE, scope("websocket", host="192.0.2.7:1", origin="null"), False),
        (Audience(name="lab.example"), scope(host="lab.example"), True),
    ],
)
def test_the_gate_knows_its_own_names(audience, request_, expected):
    assert passes(audience, request_) == expected


def test_tabs_are_bounded_and_a_closed_one_makes_room(monkeypatch):
    monkeypatch.setattr(gate, "MAX_TABS", 2)
    opened = []

    async def app(*_):
        opened.append(True)
        await asyncio.sleep(0)

    async def three_at_once(door):
        request = scope("websocket", host="localhost")
        await asyncio.gather(*(door(request, ignore, ignore) for _ in range(3)))

    door = Gate(app, WIDE)
    for expected in (2, 4):
        asyncio.run(three_at_once(door))
        assert len(opened) == expected
