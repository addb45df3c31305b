import pytest

from composite_core import Study
from composite_core.errors import InputError
from composite_core.sharing.mode import sharing
from composite_core.storage.atomic import write_json
from composite_core.study.workers import background

LANE = "read-only mode"


@pytest.mark.slow
def test_a_worker_process_follows_the_read_only_mode_of_each_request(home):
    Study("demo").rename("private")
    assert background.call(LANE, background.opened, "private").name == "private"
    with sharing(["demo"]):
        with pytest.raises(InputError, match="read-only"):
            background.call(LANE, write_json, home / "studies/private/notes.json", {})
        with pytest.raises(InputError, match="no study"):
            background.call(LANE, background.opened, "private")
        assert background.call(LANE, Study.names) == []
    assert background.call(LANE, Study.names) == ["private"]
