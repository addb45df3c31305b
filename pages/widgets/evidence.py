"""The Evidence tab: the published experiments, on this study. Each section is a function."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from composite_core.plots import evidence as plots
from composite_core.plots.wording import (
    list_no_interval_reasons,
    policy_label,
    score_label,
    score_meaning,
)
from composite_core.selection import verdicts
from composite_core.selection.policies import SELECTOR_PARTS
from composite_core.study.runs import Results
from composite_core.study.views import findings, published
from pages.widgets import text
from pages.widgets.charts import chart

_OTHER_DATA = (
    "**Other data and other features**, from Rosenthal, Shamir and Sigal. They give the scale, "
    "and are no like-for-like comparison."
)
_CLAIMS = {
    "verdict": "Any verdict",
    "verdict_joint": verdicts.VERDICT_LABELS[verdicts.JOINT],
    "verdict_independent": verdicts.VERDICT_LABELS[verdicts.INDEPENDENT],
    "validated": "Sign of the validated margin",
    "predicted": "Sign of the predicted margin",
}


def evidence(results: Results) -> None:
    if "evidence" in results.summary:
        for section in TEST_SECTIONS:
            section(results)
    else:
        st.info(
            "No phrase is validated under every strategy and has enough test examples, so there "
            "are no mean test scores. Train more phrases."
        )
    for section in RUN_SECTIONS:
        section(results)


def policies(results: Results) -> None:
    summary = results.summary
    _heading("Which way of choosing scores best?")
    named = {"recommended": "The recommendation", "published_selector": "The published selector"}
    st.markdown(findings.describe_policies(summary, named))
    table, baseline = findings.policy_table(summary), summary["evidence"]["best_uniform"]
    chart(plots.policy_differences(table, baseline, score_label(summary["score"])), "policies")
    st.caption(
        f"Means over {summary['scored']:,} phrases, with paired 95% intervals over photos. "
        "The **selector** chooses for each phrase from its statistics, **cross-validation** by "
        "training it every way, and **learnability** by how compact its examples are. The "
        "**oracle** peeks at the test photos. These choose among "
        "the published strategies only, so a blend can beat them. "
        + " ".join(list_no_interval_reasons(summary["evidence"]["differences"].values()))
    )
    with st.expander("All the scores, beside the published ones", type="compact"):
        own, theirs = st.columns(2)
        with own:
            st.markdown("**This study**")
            scores = table[list(summary["scores"])]
            _numbers(scores.rename(index=policy_label, columns=score_label))
            st.caption(score_meaning("mean_iou"))
        with theirs:
            st.markdown("**Published**")
            _numbers(published.SCORES.rename(index=policy_label))
            st.caption(_OTHER_DATA)


def signs(results: Results) -> None:
    _heading("Do verdicts hold on the test photos?")
    found = pd.DataFrame(results.summary["evidence"]["signs"]).T.loc[list(_CLAIMS)]
    found = found[found["named"] > 0]
    rows = {
        "Phrases": found["named"].map("{:,.0f}".format),
        "Share of all": found["share_named"].map("{:.0%}".format),
        "Ties": found["ties"].map("{:,.0f}".format),
        "Held, ties apart": found["share_held"]
        .map("{:.0%}".format, na_action="ignore")
        .fillna("–"),
    }
    st.table(pd.DataFrame(rows).rename(index=_CLAIMS), border="horizontal")
    st.caption(
        "A claim holds if its side also wins on the test photos. A coin would hold half the "
        f"time. {text.VERDICT_SCOPE}"
    )


def rising_minimum(results: Results) -> None:
    if rows := results.summary["evidence"]["by_minimum_examples"]:
        _heading("Does joint catch up as examples grow?")
        chart(plots.by_minimum_examples(rows, score_label(results.summary["score"])), "by_examples")


def selector_shares(results: Results) -> None:
    table = findings.policy_table(results.summary)
    shares = {
        name: f"{1 / parts:.0%}"
        for name, parts in sorted(SELECTOR_PARTS.items(), key=lambda pair: -pair[1])
    }
    if rows := [name for name in shares if name in table.index]:
        _heading("How many validated phrases does the published selector need?")
        baseline = results.summary["evidence"]["best_uniform"]
        names = {"difference": f"Over always {baseline}", "low": "95% from", "high": "to"}
        shown = table.loc[rows, list(names)].rename(columns=names)
        _numbers(shown.rename(index=lambda name: f"Trained on {shares[name]}"), "{:+z.3f}")


def importance(results: Results) -> None:
    if found := results.summary["evidence"]["importance"]:
        _heading("Which statistics matter?")
        chart(plots.importance_bars(dict(list(found.items())[:10])), "importance")
        st.caption("The ten largest. The statistics overlap, so one can stand in for another.")


def oracle_noise(results: Results) -> None:
    if noise := results.summary["evidence"]["oracle_noise"]:
        _heading("How much of the oracle's lead is noise?")
        st.markdown(
            "Choosing each phrase's winner on half of the test photos leads by "
            f"**{noise['same_half']:+z.3f}** on that half, and by **{noise['other_half']:+z.3f}** "
            f"on the other ({noise['composites']:,} phrases). Only the second counts."
        )


def timing(results: Results) -> None:
    if seconds := findings.seconds_per_composite(results.run):
        _heading("Is predicting quicker than validating?")
        predicting, validating = (f"**{1000 * value:,.0f} ms**" for value in seconds)
        st.markdown(
            f"Per phrase, this run took {predicting} to predict and {validating} to validate."
        )
        st.caption(
            "Over all tasks, features apart. Predicting includes weighing all the evidence. "
            "Validating includes every strategy and the test scores, and is quicker where "
            "detectors were cached. Published, on other data: under 2 seconds, and 5 minutes."
        )


def proposals(results: Results) -> None:
    if covered := results.summary.get("coverage"):
        _heading("Can the boxes be found at all?")
        shares = {"test": "test", "validation": "training"}
        found = [
            f"**{covered[key]:.1%}** of the {name} objects"
            for key, name in shares.items()
            if covered[key] is not None
        ]
        st.markdown(
            f"The proposed boxes cover {' and '.join(found)} with an overlap (IoU) of at least a "
            "half. No strategy can find the rest."
        )
        if results.run.settings.proposer == "mixed":
            st.caption(
                "Some boxes come from DETR, which was trained on COCO's 80 classes. Objects of "
                "those classes, such as people, cars and chairs, have a head start."
            )


def grounding(results: Results) -> None:
    found = results.run.record["grounding"]
    if found and results.task.triplets:
        _heading("How well are whole scene graphs grounded?")
        st.caption(
            "To ground a scene graph is to find a box for each of its objects at once. "
            f"{score_meaning('mean_iou')} The last columns are the share of objects above an IoU."
        )
        st.markdown(f"**This study**, {found['objects']:,} test objects")
        _grounding_table(found)
        with st.expander("The published figures", type="compact"):
            _grounding_table(published.GROUNDING)
            st.caption(_OTHER_DATA)


def merging(results: Results) -> None:
    # It needs the pipeline's libraries, which the first page should not wait for.
    from pages.widgets.query_evidence import query_evidence

    query_evidence(results)


TEST_SECTIONS = (policies, signs, rising_minimum, selector_shares, importance, oracle_noise)
"""These need mean test scores."""
RUN_SECTIONS = (timing, proposals, grounding, merging)


def _heading(question: str) -> None:
    st.subheader(question, anchor=False)


def _numbers(table: pd.DataFrame, pattern: str = "{:.3f}") -> None:
    shown = table.map(lambda value: "–" if pd.isna(value) else pattern.format(value))
    st.table(shown, border="horizontal")


def _grounding_table(found: Mapping[str, Any]) -> None:
    rows = {
        f"{policy_label(policy)}, {variant.replace('_', ' ')}": scores
        for variant in published.GROUNDING
        for policy, scores in found[variant].items()
    }
    table = pd.DataFrame(rows).T.rename(columns={"median_iou": "Median IoU"})
    _numbers(table.rename(columns=lambda name: name.replace("recall_at_", "Above ")))
