import io
import tarfile

import pytest

from composite_core.datasets.archives import is_archive, unpack
from composite_core.errors import InputError


@pytest.mark.parametrize("compression", ["gz", "xz", "zst"])
def test_a_member_larger_than_the_header_limit_is_unpacked(tmp_path, compression):
    content, name = bytes(range(256)) * 2**13, "directory/" * 20 + "labels.csv"
    member = tarfile.TarInfo(name)
    member.size = len(content)
    with tarfile.open(path := tmp_path / f"a.tar.{compression}", f"w:{compression}") as archive:
        archive.addfile(member, io.BytesIO(content))
    assert is_archive(path)
    unpack(path, tmp_path / "out")
    assert (tmp_path / "out" / name).read_bytes() == content


def test_a_corrupt_zstd_stream_is_an_input_error(tmp_path):
    member = tarfile.TarInfo("a")
    member.size = 2**20
    with tarfile.open(path := tmp_path / "a.tar.zst", "w:zst") as archive:
        archive.addfile(member, io.BytesIO(bytes(member.size)))
    path.write_bytes(path.read_bytes() + b"not a frame")
    with pytest.raises(InputError, match="cannot be unpacked"):
        unpack(path, tmp_path / "out")


def test_global_headers_cannot_accumulate_across_members(tmp_path):
    blocks = (
        tarfile.TarInfo.create_pax_global_header({f"key{index}": "x" * 600_000})
        + tarfile.TarInfo(f"file{index}").tobuf()
        for index in range(3)
    )
    (tmp_path / "a.tar").write_bytes(b"".join(blocks) + bytes(1024))
    with pytest.raises(InputError, match="header is too long"):
        unpack(tmp_path / "a.tar", tmp_path / "out")
