"""Creates directories, so that other accounts cannot read studies, jobs or cache entries."""

from pathlib import Path

from composite_core.storage.places import cache_folder, studies_folder

_PRIVATE_MODE = 0o700


def create_directory(directory: Path) -> None:
    """Create `directory` and its missing parents.

    A new direct subdirectory of COMPOSITES_HOME or COMPOSITES_CACHE gets mode 0700. Those two may
    hold the user's other files, so they keep their own mode, as does every existing directory.
    """
    if directory.is_dir():
        return
    for root in (studies_folder().parent, cache_folder()):
        if root in directory.parents:
            subdirectory = root / directory.relative_to(root).parts[0]
            subdirectory.mkdir(_PRIVATE_MODE, parents=True, exist_ok=True)
    directory.mkdir(parents=True, exist_ok=True)
