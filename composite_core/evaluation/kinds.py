"""The outcomes of a detection or a true instance, under the six names of TIDE (Bolya et al.)."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    """`group` is TIDE's name for it, and blank for what is no error."""

    name: str
    label: str
    meaning: str
    group: str = ""


KINDS = {
    kind.name: kind
    for kind in (
        Kind("right", "Right", "Found, and ranked near the top."),
        Kind("late", "Right, ranked low", "Found, but wrong detections push it down the ranking."),
        Kind("unknown", "Label unknown", "The label is unknown, so this counts neither way."),
        Kind("wrong_attribute", "Wrong attribute", "Right object, without the attribute.", "Cls"),
        Kind("wrong_subject", "Wrong subject", "The pair's subject is something else.", "Cls"),
        Kind("wrong_object", "Wrong object", "The object is something else.", "Cls"),
        Kind("wrong_relation", "Not in that relation", "Right objects, but not so related.", "Cls"),
        Kind("wrong_words", "Both words wrong", "A labelled thing that fits neither word.", "Cls"),
        Kind("loose", "Loose box", "On a true instance, at an IoU of 0.1 to 0.5.", "Loc"),
        Kind("both", "Loose, on something else", "It touches only other labelled things.", "Both"),
        Kind("duplicate", "Duplicate", "A better detection has taken this instance.", "Dupe"),
        Kind("background", "Background", "A box lies on nothing that is labelled.", "Bkg"),
        Kind("missed", "Missed", "It was proposed, but no detection is on it.", "Miss"),
        Kind(
            "unproposed", "Never proposed", "No proposal fits it, so none could be right.", "Miss"
        ),
    )
}
CODES = {name: code for code, name in enumerate(KINDS)}
ERRORS = [name for name, kind in KINDS.items() if kind.group]
GROUPS = {
    group: [name for name, kind in KINDS.items() if kind.group == group]
    for group in ("Cls", "Loc", "Both", "Dupe", "Bkg", "Miss")
}
UNLABELLED = ("wrong_attribute", "wrong_relation", "both", "background")
"""Errors only because a label is absent. The others contradict a label that someone gave."""
