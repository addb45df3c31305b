"""The papers' data sets, a button each."""

import streamlit as st

from composite_core import Study
from composite_core.study.managing.downloads import PUBLIC_SETS, TERMS, downloads_folder
from composite_core.study.workers.jobs import list_jobs
from pages.widgets.importing import RESULTS_PAGE, start_import
from pages.widgets.text import plain


def public_sets() -> None:
    st.write(TERMS)
    agreed = st.checkbox("I will use them on these terms")
    names, busy = Study.names(), {job.study for job in list_jobs() if job.status.active}
    for name, public in PUBLIC_SETS.items():
        about, action = st.container(border=True).columns([4, 1], vertical_alignment="center")
        about.markdown(f"**{public.title}**: {public.holds.lower()}, about {public.gigabytes:g} GB")
        hosts = dict.fromkeys(url.split("/")[2] for url in public.urls)
        about.caption(plain(f"{public.credit}. From {' and '.join(hosts)}."))
        with action:
            if name in names:
                st.page_link(RESULTS_PAGE, label="Open it", query_params={"study": name})
            elif st.button("Download", key=f"get.{name}", disabled=not agreed or name in busy):
                start_import("download", name, f"Downloading {public.title}")
    st.caption(
        plain(
            f"Files go to {downloads_folder()}, and take twice their size once unpacked. The "
            "addresses are unchecked. If one is dead, put its file in that folder and try again."
        )
    )
