"""The demo that ships with the product: a pack whose photos are drawn again from the seed."""

import hashlib
from pathlib import Path

from composite_core.datasets.archives import unpack
from composite_core.errors import InputError
from composite_core.study.packs.layout import Pack
from composite_core.study.store import folder_of, new_study

FILE = Path(__file__).with_name("demo.zip")
SCENES, SEED = 600, 0


def install(name: str) -> None:
    """Make the demo the study of that name, unless there is one. This loads nothing slow."""
    record_path = folder_of(name) / "study.json"
    if record_path.exists():
        return
    try:
        with new_study(name) as folder:
            folder.rmdir()
            unpack(FILE, folder)
            Pack(folder).mark_opened(hashlib.sha256(FILE.read_bytes()).hexdigest(), ready_made=True)
    except InputError, OSError:
        if not record_path.exists():  # Otherwise another tab or process was quicker.
            raise
