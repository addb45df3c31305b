import gzip
import io
import shutil
import stat
import tarfile
import zipfile
from contextlib import suppress

import pytest

from composite_core.datasets import archives
from composite_core.datasets.archives import unpack
from composite_core.errors import InputError
from tests.damage import damaged, repeatedly


def packed(path, files):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return path
    with tarfile.open(path, "w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return path


@pytest.fixture(params=["a.zip", "a.tar.gz"])
def archive(request, tmp_path):
    return tmp_path / request.param


def test_files_come_out_under_their_names(archive, tmp_path):
    unpack(packed(archive, {"./x/café 1.jpg": b"1", "y\\z.csv": b"2"}), tmp_path / "out")
    assert (tmp_path / "out/x/café 1.jpg").read_bytes() == b"1"
    assert (tmp_path / "out/y/z.csv").read_bytes() == b"2"


@pytest.mark.parametrize(
    "name",
    [
        "../beside",
        "x\\..\\..\\beside",
        "{}/beside",
        ".. /beside",
        "C:\\beside",
        "C:beside",
        "\\beside",
    ],
)
def test_a_name_outside_the_folder_is_refused(archive, tmp_path, name):
    packed(archive, {"fine": b"1", name.format(tmp_path): b"2"})
    with pytest.raises(InputError, match="outside its folder"):
        unpack(archive, tmp_path / "out")
    assert list(tmp_path.iterdir()) == [archive]


def test_a_link_in_a_zip_is_refused(tmp_path):
    link = zipfile.ZipInfo("photos")
    link.external_attr = stat.S_IFLNK << 16
    with pytest.raises(InputError, match="a link"):
        unpack(packed(tmp_path / "a.zip", {link: str(tmp_path)}), tmp_path / "out")


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE])
def test_a_link_in_a_tar_file_is_refused(tmp_path, kind):
    link = tarfile.TarInfo("photos")
    link.type, link.linkname = kind, str(tmp_path)
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.addfile(link)
    with pytest.raises(InputError, match="a link"):
        unpack(tmp_path / "a.tar", tmp_path / "out")


@pytest.mark.parametrize("limit", [("MAX_FILES", 1), ("MAX_BYTES", 1000), ("FREE_BYTES", 0)])
def test_limits(archive, tmp_path, monkeypatch, limit):
    packed(archive, {"a": bytes(10**6), "b": b""})
    unpack(archive, tmp_path / "within")
    monkeypatch.setattr(archives, *limit)
    with pytest.raises(InputError, match="unpacks to more than"):
        unpack(archive, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_name_that_is_not_utf8_is_refused_with_the_remedy(tmp_path):
    path = packed(tmp_path / "a.zip", {"cafe.jpg": b"1"})
    path.write_bytes(path.read_bytes().replace(b"cafe", b"caf\x82"))
    with pytest.raises(InputError, match=r"utf-8.*unpack it yourself"):
        unpack(path, tmp_path / "out")


def test_a_damaged_header_is_not_taken_for_the_end(tmp_path):
    content = gzip.decompress(packed(tmp_path / "a.tgz", {"a": b"1", "second": b"2"}).read_bytes())
    (tmp_path / "a.tar").write_bytes(content.replace(b"second", b"wrong!"))
    with pytest.raises(InputError, match="header is damaged"):
        unpack(tmp_path / "a.tar", tmp_path / "out")


def test_a_wrong_checksum_is_noticed(tmp_path):
    content = packed(tmp_path / "a.tgz", {"a": b"1"}).read_bytes()
    (tmp_path / "a.tgz").write_bytes(content[:-8] + bytes(4) + content[-4:])
    with pytest.raises(InputError, match="CRC"):
        unpack(tmp_path / "a.tgz", tmp_path / "out")


@pytest.mark.slow
@repeatedly(60)
def test_damage_gives_our_error_or_files_inside_the_folder(archive, tmp_path, random):
    members = {"x/é.csv": b"1,2,3" * 40, "y": b"2"}
    content = packed(archive, members).read_bytes()
    unpack(archive, tmp_path / "control")
    assert {name: (tmp_path / "control" / name).read_bytes() for name in members} == members
    shutil.rmtree(tmp_path / "control")
    archive.write_bytes(damaged(content, random))
    with suppress(InputError):
        unpack(archive, tmp_path / "out")
        shutil.rmtree(tmp_path / "out")
    assert list(tmp_path.iterdir()) == [archive]


def test_a_cut_archive_is_named(archive, tmp_path):
    archive.write_bytes(packed(archive, {"a": bytes(range(256)) * 999}).read_bytes()[:400])
    with pytest.raises(InputError, match=f"{archive.name} cannot be unpacked"):
        unpack(archive, tmp_path / "out")
