import errno
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from benchmarks import kills
from composite_core import Study
from composite_core.errors import InputError, StorageError
from composite_core.storage.atomic import write_json, writing
from composite_core.storage.scratch import is_scratch
from composite_core.study.workers.jobs import list_jobs
from tests.jobs import ended

pytestmark = pytest.mark.slow

pytest.importorskip("resource")
NOBODY = 65534
READ_ONLY = """
import json, os, sys
from benchmarks import kills
from composite_core import CompositeError, Study
from composite_core.study.workers.jobs import start_job

def edit(study):
    kills.rename_one(study, study.dataset.regions.iloc[0])

def attempt(verb):
    try:
        verb(Study("shop"))
    except CompositeError as error:
        return f"{type(error).__name__}: {error}"

verbs = {
    "read": lambda study: (study.report(), study.results().composites, study.dataset),
    "edit": edit,
    "run": Study.run,
    "import": lambda study: Study.import_data(name="new", **json.loads(sys.argv[3])),
    "job": lambda study: start_job("run", "shop", "Running"),
    "rename": lambda study: study.rename("other"),
    "delete": Study.delete,
}
# Another user may not be allowed to read this Python, so all is imported first, in a rehearsal.
for name in ("read", "edit", "run", "import", "delete"):
    assert attempt(verbs[name]) is None
os.environ["COMPOSITES_HOME"] = sys.argv[1]
os.environ["COMPOSITES_CACHE"] = sys.argv[1]
if os.getuid() == 0:  # Permissions do not hold for root.
    os.setuid(int(sys.argv[2]))
print(json.dumps({name: attempt(verb) for name, verb in verbs.items()}))
"""


def files_up_to(size):
    """Python for a process that cannot make a larger file. Its own caches are not written."""
    return (
        "import resource, sys; sys.dont_write_bytecode = True\n"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))"
    )


def scratch_in(folder):
    return [path for path in folder.rglob(".*") if is_scratch(path)]


def test_a_run_without_room_says_so_and_goes_through_once_there_is(shop, command, tmp_path):
    shop.run()
    expected = kills.results_of(shop)
    shutil.rmtree(shop.folder / "runs")
    shutil.rmtree(tmp_path / "cache")
    for size, where in ((100, tmp_path / "cache"), (20_000, shop.folder)):
        process = command("run", "shop", first=files_up_to(size))
        message = process.communicate()[1]
        assert process.returncode == 2, message
        assert f"There is no room to write in {where}" in message
        assert "Traceback" not in message
        assert not shop.runs and not scratch_in(tmp_path)
    shop.run()
    assert kills.results_of(shop).equals(expected)


@pytest.mark.parametrize("size", [100, 13_000])
def test_an_import_without_room_says_so_and_leaves_nothing(sources, command, tmp_path, size):
    source, features = sources["first"].values()
    arguments = "import", source, "--features", features, "--name", "new"
    process = command(*arguments, first=files_up_to(size))
    assert "There is no room to write in" in process.communicate()[1]
    assert not Study.names() and not scratch_in(tmp_path)


@pytest.mark.parametrize("stage", ["Unpacking", "Reading", "Checking photos", "Copying"])
def test_deleting_the_cache_under_the_import_of_a_zip_loses_no_photo(sources, tmp_path, stage):
    caches = [tmp_path / "cache"]

    def delete(now, done, total):
        if now.startswith(stage) and caches:
            shutil.rmtree(caches.pop())

    with pytest.raises(StorageError, match="The cache was deleted"):
        Study.import_data(name="new", progress=delete, **sources["first"])
    images = Study.import_data(name="new", **sources["first"]).dataset.images
    assert (images["digest"] != "").sum() == 120


def test_an_edit_that_does_not_reach_the_disk_is_not_confirmed(shop, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(StorageError, match="no room"):
        patch.setattr(os, "fsync", full)
        kills.rename_one(shop, shop.dataset.regions.iloc[0])
    assert not Study("shop").edits
    assert kills.rename_one(shop, shop.dataset.regions.iloc[0]).number == 1


def test_a_job_without_room_fails_with_the_sentence(shop):
    script = "from composite_core.study.workers import jobs; jobs.start_job('run', 'shop', 'Run')"
    subprocess.run([sys.executable, "-c", f"{files_up_to(20_000)}\n{script}"], check=True)
    (job,) = map(ended, list_jobs())
    assert job.status.state == "failed"
    assert job.status.error.startswith("There is no room")
    assert ended(job.resume()).status.state == "done"


def test_a_read_only_study_can_be_read_and_refuses_every_change(shop, sources, home):
    shop.run()
    with tempfile.TemporaryDirectory() as scratch:
        frozen = shutil.copytree(home, scratch, dirs_exist_ok=True)
        for path in [Path(frozen), *Path(frozen).rglob("*")]:
            path.chmod(0o555)
        line = [sys.executable, "-c", READ_ONLY, frozen, str(NOBODY), json.dumps(sources["first"])]
        done = subprocess.run(line, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert done.returncode == 0, done.stderr
    messages = json.loads(done.stdout)
    assert messages.pop("read") is None
    for verb, message in messages.items():
        assert message.startswith(f"StorageError: {frozen}"), verb
        assert "cannot be written to" in message


def test_a_source_that_may_not_be_read_is_not_blamed_on_the_target(tmp_path):
    with pytest.raises(PermissionError), writing(tmp_path / "study" / "file"):
        raise PermissionError(errno.EACCES, "Permission denied", str(tmp_path / "labels.csv"))


def test_a_rename_waits_for_a_reader_as_windows_needs(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(errno.EACCES, "In use")] * 2, Path.replace

    def reluctant(path, target):
        if refusals:
            raise refusals.pop()
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", reluctant)
    write_json(tmp_path / "file.json", 1)
    assert (tmp_path / "file.json").read_text() == "1"


@pytest.mark.parametrize(
    "file",
    [
        "study.json",
        "dataset/regions.parquet",
        "edits/1.json",
        "runs/1/run.json",
        "runs/1/image_attribute/margins.parquet",
    ],
)
def test_a_damaged_file_of_a_study_is_named(shop, file):
    kills.rename_one(shop, shop.dataset.regions.iloc[0])
    shop.run(sample=1)
    path = shop.folder / file
    path.write_bytes(path.read_bytes()[:30])
    with pytest.raises(InputError, match=f"{Path(file).parts[0]}.* is damaged"):
        Study("shop").run()
