import itertools

import pytest

from composite_core import Study
from composite_core.study.store import new_study, write_study

_numbers = itertools.count()


@pytest.fixture(scope="session")
def study_of(places):
    """Makes a study, not yet run, from a data set and settings."""

    def make(dataset, settings):
        name = f"made {next(_numbers)}"
        with new_study(name) as folder:
            write_study(folder, dataset, settings)
        return Study(name)

    return make
