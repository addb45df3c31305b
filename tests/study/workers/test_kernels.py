import subprocess
import sys

SCRIPT = """
import gc
from composite_core import Study
from composite_core.composites import Composite
from composite_core.study.teaching.course import Course
from composite_core.study.teaching.retraining import LearningCurve
from composite_core.study.workers.kernels import compile_kernels

def compiled():
    kernels = [one for one in gc.get_objects() if type(one).__name__ == "CPUDispatcher"]
    return {(one.__name__, types) for one in kernels for types in one.signatures}

compile_kernels()
warm, study = compiled(), Study("demo")
common = Composite.from_key(study.results().composites["examples"].idxmax())
LearningCurve.of(Course.of(study, 1), common)
study.find(common.phrase)
study.ground("person holding umbrella")
study.errors(common.phrase).breakdown()
assert warm and compiled() == warm, compiled() - warm
"""


def test_the_lesson_find_and_errors_compile_nothing_more(small_demo):
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)
