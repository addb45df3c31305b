import itertools

import pytest
from PIL import Image

from composite_core.datasets.importing import ImportOptions, read_dataset
from composite_core.datasets.wildcards import expand_wildcards, get_attribute_names


@pytest.fixture
def photo(tmp_path):
    """Writes a 100 x 80 photo that differs from every other."""
    numbers = itertools.count()

    def write(name, size=(100, 80), **settings):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        number = next(numbers)
        Image.new("RGB", size, (number % 8 * 32, number // 8 * 32, 90)).save(path, **settings)
        return path

    return write


@pytest.fixture
def read_csv(tmp_path, photo):
    """Imports the text as labels.csv, beside the photos a.jpg to d.jpg."""
    for name in "abcd":
        photo(f"{name}.jpg")

    def read(text, encoding="utf-8", **options):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return read_dataset(tmp_path / "labels.csv", ImportOptions(**options))

    return read


@pytest.fixture(scope="session")
def labels_of():
    """Each region's listed attributes, with a ? after an unknown one."""

    def labels(dataset):
        found = {id: set() for id in dataset.regions["id"]}
        rows = expand_wildcards(dataset.attributes, get_attribute_names(dataset.attributes))
        for region, attribute, label in rows.itertuples(index=False):
            found[region].add(attribute + {"yes": "", "unknown": "?"}[label])
        return list(found.values())

    return labels


@pytest.fixture(scope="session")
def held():
    """What was read plus what was skipped: images, regions and relations."""
    return lambda imported: tuple(
        imported.dataset.counts[kind] + sum(getattr(notice, kind) for notice in imported.skipped)
        for kind in ("images", "regions", "relations")
    )
