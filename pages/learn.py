"""The lesson: one idea, one picture and one control at a time."""

import streamlit as st

from pages.lesson import steps
from pages.lesson.stage import current_course
from pages.widgets.state import current_task

course = current_course()

name = steps.picker()
st.header(steps.STEPS[name].title, anchor=False)
with st.container(key=f"step-{name}"):
    steps.show(course, name)
with st.container(horizontal=True, vertical_alignment="center"):
    steps.buttons(name)
    if course.results.task != current_task():
        st.caption(f"The lesson keeps to one task: {course.results.task.label.lower()}.")
