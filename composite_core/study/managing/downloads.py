"""The papers' public data sets: where they are, on what terms, and fetching them."""

import os
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from composite_core.errors import InputError
from composite_core.progress import Progress, silent
from composite_core.storage.failures import explaining_writes
from composite_core.storage.locks import holding
from composite_core.storage.places import studies_folder

_TIMEOUT_SECONDS = 60
_BLOCK = 2**16
TERMS = (
    "For research and teaching only. The photos belong to those who took them. "
    "Read the terms on the makers' own page, and cite their paper."
)


@dataclass(frozen=True)
class PublicSet:
    """`gigabytes` is roughly the size of the archives. Unpacked, they take as much again."""

    title: str
    holds: str
    credit: str
    gigabytes: float
    urls: tuple[str, ...]


_SCENE_GRAPH = "http://imagenet.stanford.edu/internal/jcjohns/scene_graphs/sg_dataset.zip"
_SUN = "https://cs.brown.edu/~gmpatter/Attributes/SUNAttributeDB"
PUBLIC_SETS = {
    "scene_graph": PublicSet(
        "Scene Graph",
        "Boxes with attributes and relations",
        "Johnson et al., 2015",
        2,
        (_SCENE_GRAPH,),
    ),
    "vrd": PublicSet(
        "VRD",
        "Boxes with relations",
        "Lu, Krishna, Bernstein and Fei-Fei, 2016",
        2,
        ("https://cs.stanford.edu/people/ranjaykrishna/vrd/json_dataset.zip", _SCENE_GRAPH),
    ),
    "sun": PublicSet(
        "SUN Attribute",
        "Whole scenes with attributes",
        "Patterson and Hays, 2012",
        2,
        (f"{_SUN}.tar.gz", f"{_SUN}_Images.tar.gz"),
    ),
    "apascal": PublicSet(
        "aPascal",
        "Boxes with attributes",
        "Farhadi, Endres, Hoiem and Forsyth, 2009; photos of PASCAL VOC 2008",
        0.6,
        (
            "http://vision.cs.uiuc.edu/attributes/attribute_data.tar.gz",
            "http://host.robots.ox.ac.uk/pascal/VOC/voc2008/VOCtrainval_14-Jul-2008.tar",
        ),
    ),
    "cub": PublicSet(
        "CUB",
        "Whole photos of birds with attributes",
        "Wah, Branson, Welinder, Perona and Belongie, 2011",
        1.2,
        ("https://data.caltech.edu/records/65de6-vp158/files/CUB_200_2011.tgz",),
    ),
}
"""By the name of the format that reads each."""


def public_set(name: str) -> PublicSet:
    if name not in PUBLIC_SETS:
        raise InputError(f'There is no data set "{name}". Choose from {", ".join(PUBLIC_SETS)}.')
    return PUBLIC_SETS[name]


def downloads_folder() -> Path:
    return studies_folder().with_name("downloads")


def download(name: str, progress: Progress = silent) -> Path:
    """The folder of the unpacked set. Whatever is there already is not fetched again."""
    from composite_core.datasets.archives import unpack

    urls, folder = public_set(name).urls, downloads_folder() / name
    with holding(downloads_folder() / "download.lock", "Waiting for another download", progress):
        for url in urls:
            archive = downloads_folder() / url.rpartition("/")[2]
            if (target := folder / archive.name.partition(".")[0]).exists():
                continue
            if not archive.exists():
                mirror = os.environ.get("COMPOSITES_MIRROR")
                _fetch(f"{mirror.rstrip('/')}/{archive.name}" if mirror else url, archive, progress)
            try:
                unpack(archive, target, progress)
            except InputError as error:
                raise InputError(f"{error} To fetch it afresh, delete {archive}.") from error
    return folder


def _fetch(url: str, target: Path, progress: Progress) -> None:
    partial = target.with_name(f"{target.name}.part")
    try:
        with explaining_writes(target.parent):
            _continue(url, partial, progress)
    except (OSError, HTTPException, ValueError) as error:
        raise InputError(
            f"{url} could not be downloaded ({error}). Try again to resume, or find "
            f"{target.name} elsewhere, put it in {target.parent}, and try again."
        ) from error
    partial.replace(target)


def _continue(url: str, partial: Path, progress: Progress) -> None:
    from composite_core.datasets.archives import MAX_BYTES

    done = partial.stat().st_size if partial.exists() else 0
    request = Request(url, headers={"Range": f"bytes={done}-"} if done else {})
    try:
        response = urlopen(request, timeout=_TIMEOUT_SECONDS)
    except HTTPError as error:
        if error.code != 416 or not done:
            raise
        partial.unlink()
        return _continue(url, partial, progress)
    with response:
        if response.headers.get_content_type() == "text/html":
            raise ValueError("it is a web page, not the archive")
        done = done if response.status == 206 else 0
        total = done + int(response.headers.get("Content-Length", 0))
        with partial.open("ab" if done else "wb") as file:
            while block := response.read(_BLOCK):
                if max(total, done := done + len(block)) > MAX_BYTES:
                    raise ValueError(f"it is over {MAX_BYTES // 10**9} GB")
                file.write(block)
                progress("Downloading (MB)", done // 10**6, max(total, done) // 10**6 + 1)
    if done < total:
        raise ValueError(f"the connection ended after {done:,} of {total:,} bytes")
