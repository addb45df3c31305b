"""Figures of Rosenthal, Shamir and Sigal, "Learn How to Choose", on their data and features."""

import pandas as pd

SCORES = pd.DataFrame(
    {
        "Object + attribute, mean IoU": [0.249, 0.234, 0.238, 0.243, 0.247, 0.234, 0.252],
        "Triplet, mean IoU": [0.266, 0.271, 0.270, 0.270, 0.269, None, 0.274],
        "Scene + attribute, mAP": [0.161, 0.155, 0.156, 0.157, 0.159, 0.155, 0.167],
    },
    [
        "independent",
        "joint",
        "count_0.25",
        "count_0.5",
        "count_0.75",
        "learnability",
        "published_selector",
    ],
)

GROUNDING = {
    variant: {
        policy: dict(
            zip(("median_iou", "recall_at_0.1", "recall_at_0.3", "recall_at_0.5"), row, strict=True)
        )
        for policy, row in rows.items()
    }
    for variant, rows in {
        "without_relations": {
            "independent": (0.059, 0.466, 0.315, 0.188),
            "joint": (0.054, 0.463, 0.315, 0.190),
            "published_selector": (0.064, 0.471, 0.322, 0.193),
        },
        "with_relations": {
            "independent": (0.075, 0.476, 0.321, 0.188),
            "joint": (0.066, 0.473, 0.321, 0.194),
            "published_selector": (0.082, 0.483, 0.328, 0.196),
        },
    }.items()
}
"""Shaped as a run's own grounding table."""
