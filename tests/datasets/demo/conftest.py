import pytest

from composite_core.datasets.demo.drawing import draw_demo


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    return draw_demo(tmp_path_factory.mktemp("demo"))
