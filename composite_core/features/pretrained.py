"""Pretrained models on the Hugging Face hub: pinned revisions and the client's configuration."""

from contextlib import suppress

DETR_REPOSITORY = "facebook/detr-resnet-50"
PINNED_REVISIONS = {
    "timm/vit_small_patch14_dinov2.lvd142m": "4610ca143709d58a633b6397a74412c2c3842454",
    "timm/vgg16.tv_in1k": "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    DETR_REPOSITORY: "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
}
"""The commit of each model that a preset uses, by repository."""
MAX_TIMEOUT_SECONDS = 3600


def resolve_revision(repository: str) -> str:
    """Return the pinned commit of `repository`, else its cached commit, else "main".

    The hub's client sends no request for a cached file that is identified by a commit.
    """
    from huggingface_hub import HfApi
    from huggingface_hub.errors import RevisionResolutionError

    pinned = PINNED_REVISIONS.get(repository)
    with suppress(RevisionResolutionError):
        return HfApi().resolve_revision(repository, revision=pinned, local_files_only=True).resolved
    return "main"


def configure_hub_client() -> None:
    """Disable telemetry, and cap the timeouts: the HTTP client overflows on very large ones.

    The client reads its environment variables on import, which the caller may have done already.
    """
    from huggingface_hub import constants

    constants.HF_HUB_DISABLE_TELEMETRY = True
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, MAX_TIMEOUT_SECONDS)
    constants.HF_HUB_DOWNLOAD_TIMEOUT = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, MAX_TIMEOUT_SECONDS)
