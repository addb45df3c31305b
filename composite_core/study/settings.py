"""What a user can choose about a run, and the tasks that it can score."""

from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any

from composite_core.errors import InputError

CHOICES = {"proposer": ("mixed", "head", "selective_search"), "score": ("ap", "mean_iou")}
RANGES = {
    "size": (112, 1344),
    "proposals": (1, 2000),
    "cost": (1e-3, 1e3),
    "min_images": (2, 100_000),
    "seed": (0, 2**31 - 1),
}


@dataclass(frozen=True)
class Settings:
    backbone: str = "vit_small_patch14_dinov2.lvd142m"
    """Any pretrained timm model."""
    size: int = 448
    """A photo's longer side, in pixels, as the backbone sees it."""
    crops: bool = False
    """Pass each box through the backbone by itself, instead of pooling one pass per photo."""
    proposer: str = "mixed"
    proposals: int = 200
    """Boxes per photo."""
    cost: float = 1.0
    """The SVM's C. Higher fits the examples more closely."""
    score: str = "ap"
    """Drives margins and choices where boxes must be found. Ranking tasks always use AP."""
    min_images: int = 4
    """A phrase in fewer training images is not a composite of the study."""
    seed: int = 0

    def __post_init__(self) -> None:
        for name, allowed in CHOICES.items():
            if (value := getattr(self, name)) not in allowed:
                raise InputError(f'{name} cannot be "{value}". Choose one of {", ".join(allowed)}.')
        for name, (low, high) in RANGES.items():
            value, whole = getattr(self, name), isinstance(low, int)
            if not (isinstance(value, Integral if whole else Real) and low <= float(value) <= high):
                number = "a whole number" if whole else "a number"
                raise InputError(f"{name} cannot be {value!r}. Choose {number}, {low} to {high}.")
            object.__setattr__(self, name, type(low)(value))  # 1 and 1.0 must give one cache key.

    def changed(self, preset: str | None = None, **changes: Any) -> Settings:
        """With a preset's features and proposals, and then the changes that are not None."""
        if preset is not None and preset not in PRESETS:
            raise InputError(f'There is no preset "{preset}". Choose one of {", ".join(PRESETS)}.')
        if unknown := changes.keys() - {field.name for field in fields(self)}:
            raise InputError(f'There is no setting "{min(unknown)}".')
        base = {name: getattr(PRESETS[preset], name) for name in _PRESET_FIELDS} if preset else {}
        return replace(self, **base | {k: v for k, v in changes.items() if v is not None})


_PRESET_FIELDS = ("backbone", "size", "crops", "proposer", "proposals")
PRESETS = {
    "default": Settings(),
    "fast": Settings(proposer="head", proposals=100),
    "paper": Settings("vgg16.tv_in1k", crops=True, proposer="selective_search", proposals=300),
}


@dataclass(frozen=True)
class Task:
    """`min_instances` is how many test instances a composite needs to count in a mean score."""

    name: str
    label: str
    localize: bool = False
    triplets: bool = False
    whole_photos: bool = False
    min_instances: int = 3

    @property
    def true_boxes(self) -> bool:
        """Whether it ranks the labelled boxes, as opposed to found ones or whole photos."""
        return not (self.localize or self.whole_photos)


TASKS = {
    task.name: task
    for task in (
        Task("object_attribute", "Find the object in the photo", localize=True),
        Task("region_attribute", "Rank labelled boxes"),
        Task("image_attribute", "Rank whole photos", whole_photos=True),
        Task("triplet", "Find related pairs", localize=True, triplets=True, min_instances=1),
    )
}
SPLITS = ("validation", "test")
