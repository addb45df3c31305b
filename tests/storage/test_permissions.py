import os
import stat

import pytest

from composite_core.storage import cache, secret_key
from composite_core.storage.atomic import write_json
from composite_core.storage.secret_key import get_secret_key

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Windows has no permission bits")


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def reload_secret_key():
    secret_key._load_secret_key.cache_clear()
    return get_secret_key()


def test_the_secret_key_is_private_and_persistent(home):
    assert reload_secret_key() == reload_secret_key()
    assert get_mode(home / "secret_key") == 0o600


@pytest.mark.parametrize(
    "damage", [lambda path: path.chmod(0o644), lambda path: path.write_text("")]
)
def test_an_exposed_or_truncated_secret_key_is_replaced(home, damage):
    original = reload_secret_key()
    damage(home / "secret_key")
    replacement = reload_secret_key()
    assert len(replacement) == 32 and replacement != original
    assert get_mode(home / "secret_key") == 0o600


def test_an_unwritable_home_gives_a_key_for_this_process(tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setenv("COMPOSITES_HOME", str(tmp_path / "file" / "home"))
    assert get_secret_key() == get_secret_key() != reload_secret_key()
    assert "only until this dashboard stops" in caplog.text


def test_studies_and_cache_entries_are_private_but_exports_are_not(tmp_path, monkeypatch):
    monkeypatch.setenv("COMPOSITES_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("COMPOSITES_CACHE", str(tmp_path / "cache"))
    write_json(tmp_path / "home/studies/birds/study.json", {})
    cache.save("maps", cache.digest(), {})
    write_json(tmp_path / "export/report.json", {})
    (tmp_path / "default").mkdir()
    assert get_mode(tmp_path / "home/studies") == get_mode(tmp_path / "cache/maps") == 0o700
    assert get_mode(tmp_path / "export") == get_mode(tmp_path / "default")
