import numpy as np
import pandas as pd

from composite_core import Study

OBJECTS = ["<img src=x>", "=1+1", "../x", "<b>x</b></script>"]
ATTRIBUTES = ["**x**", ":red[x]", "$x$", "a, b;c|d"]


def awkward_study(name):
    """A study with results, whose words, ids and own column look like anything but text."""
    random = np.random.default_rng(0)
    objects, attributes = random.integers(4, size=(2, 320))
    ids = [f"@../{number}" for number in range(320)]
    table = pd.DataFrame(
        {
            "id": ids,
            "object": [OBJECTS[number] for number in objects],
            "attributes": [[ATTRIBUTES[number]] for number in attributes],
            "=2+2": ["-x", "+x"] * 160,
        }
    )
    features = np.hstack([np.eye(4)[objects], np.eye(4)[attributes], np.zeros((320, 8))])
    features += random.normal(0, 0.4, features.shape)
    study = Study.import_data(table, name, features=pd.DataFrame(features, ids))
    study.run()
    return study
