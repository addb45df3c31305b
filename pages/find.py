"""One search box, for a phrase or a scene graph; or a query of several attributes."""

import streamlit as st

from composite_core.errors import InputError
from pages.widgets.access import problem
from pages.widgets.attribute_search import attribute_search, wants_attributes
from pages.widgets.errors.stale import stale_notice
from pages.widgets.graph_search import graph_search
from pages.widgets.phrase_search import phrase_search
from pages.widgets.search_box import current_search, own_graph, search_box

search = current_search()

st.title("Find", anchor=False)
stale_notice(search.study)
found = st.container()
if note := search.study.pack_note:  # Before the search, since it explains a long wait.
    st.caption(note)
with found:
    if wants_attributes(search.vocabulary):
        attribute_search(search.study, search.vocabulary)
    elif text := search_box(search):
        try:
            graph = own_graph(search, text) or search.vocabulary.parse(text)
        except InputError as error:
            st.warning(problem(error))
            st.stop()
        if graph.composite is None or own_graph(search, text):
            graph_search(search, graph)
        else:
            phrase_search(search, graph.composite)
