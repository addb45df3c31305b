"""What the pages say of a study that came from a pack."""

from composite_core.study.packs.workspace import PackedWorkspace
from composite_core.study.workspace import Workspace


def limits(workspace: Workspace) -> str:
    if not isinstance(workspace, PackedWorkspace) or workspace.dataset.vectors:
        return ""
    if not workspace.has_originals:
        return (
            "This study came from a pack, with small copies of its photos. Heat maps, and finding "
            "boxes for anything but its own phrases, need the originals: give their folder to "
            "composites relink."
        )
    if not _lacks_found_boxes(workspace):
        return ""
    return (
        "This study came with its results. Training, a photo of your own, heat maps, scene graphs "
        "and new phrases need a model, which is downloaded once and then looks at the photos for "
        "a few minutes."
    )


def errors_differ(workspace: Workspace) -> str:
    if not isinstance(workspace, PackedWorkspace):
        return ""
    sentences = {
        "A found box is mapped and explained by the labelled box under it, since this study came "
        "without the features of found boxes.": _lacks_found_boxes(workspace),
        "A pack keeps the upper part of each ranking of found boxes, so their AP here can differ "
        "slightly from that in Results.": workspace.pack.manifest["cut_rankings"],
    }
    return " ".join(sentence for sentence, holds in sentences.items() if holds)


def _lacks_found_boxes(workspace: PackedWorkspace) -> bool:
    return workspace.has_boxes and not workspace.has_token_maps
