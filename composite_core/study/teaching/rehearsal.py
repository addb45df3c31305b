"""The lesson as it opens, worked out ahead for the ready-made demo."""

from typing import Any

import numpy as np
import safetensors.numpy

from composite_core.composites import Composite
from composite_core.progress import Progress, track
from composite_core.storage.atomic import write_json
from composite_core.study.packs.layout import Pack
from composite_core.study.study import Study
from composite_core.study.teaching import merge_stages
from composite_core.study.teaching.course import Course, exhibit_file
from composite_core.study.teaching.many_maps import ManyMaps
from composite_core.study.teaching.retraining import (
    Calibration,
    Copies,
    LearningCurve,
    RedrawnFolds,
)
from composite_core.study.teaching.sandbox import Sandbox
from composite_core.study.teaching.two_ways import TwoWays
from composite_core.study.teaching.what_if import WhatIf

_KINDS = TwoWays, LearningCurve, Copies, Calibration, ManyMaps, WhatIf, RedrawnFolds


def openings(course: Course) -> list[tuple[Any, Composite]]:
    """Each exhibit, of the phrases with which steps open."""
    keys = dict.fromkeys(filter(None, [next(iter(course.phrases)), course.close_call]))
    shown = [(kind, Composite.from_key(key)) for key in keys for kind in _KINDS]
    return [(Sandbox, Composite()), *shown]


def rehearse(study: Study, pack: Pack, progress: Progress) -> None:
    course, query = Course.of(study), merge_stages.common_query(study)
    answer = study.query(query.attributes, rule=merge_stages.RULE, explain=True)
    shown = {key: answer[key] for key in ("steps", "components", "combinations")}
    write_json(pack.lesson(merge_stages.READY_MADE), shown | {"query": query.key})
    for kind, composite in track(openings(course), "Working out the lesson", progress):
        arrays = {k: np.ascontiguousarray(v) for k, v in vars(kind.of(course, composite)).items()}
        safetensors.numpy.save_file(arrays, pack.lesson(exhibit_file(kind, composite)))
