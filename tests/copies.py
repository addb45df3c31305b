import shutil
import uuid

from composite_core import Study


def copy_of(study):
    """A study with the same photos, labels and runs, which a test may change."""
    name = f"copy {uuid.uuid4().hex[:8]}"
    shutil.copytree(study.folder, study.folder.with_name(name))
    return Study(name)
