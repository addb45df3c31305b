"""Which file to show for a photo. Every page imports this, so it loads nothing slow."""

from pathlib import Path

from composite_core.study.packs.layout import Pack


def picture_file(pack: Pack | None, path: str, digest: str) -> Path:
    """The photo itself if it is here or can be drawn, and otherwise the pack's preview."""
    photo = Path(path)
    if pack is None or photo.exists():
        return photo
    if not pack.ready_made:
        return pack.preview(digest)
    from composite_core.study.packs.scenes import draw_photo

    draw_photo(pack, photo)
    return photo
