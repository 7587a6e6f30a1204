from collections.abc import Sequence
from dataclasses import dataclass, field

from fewlabels_ml.training.augmentation import Invariances


@dataclass(frozen=True)
class Recipe:
    """What one run does. It ends when either budget is spent. None leaves a choice to the method."""

    method: str
    seconds: float | None = None
    steps: int | None = None
    seed: int = 0
    batch_size: int = 32
    # Unlabeled images for each labeled one.
    unlabeled_ratio: int = 1
    # The backbone's. New layers learn faster.
    learning_rate: float | None = None
    pretrained: bool = True
    swa: bool = False
    # In bytes, on the CPU. The batch shrinks until a step fits.
    free_memory: int | None = None

    invariances: Invariances = field(default_factory=Invariances)
    augmentation: str = "randaugment"
    # Of the allowed operations, those that the policy may use, and a factor on their strength.
    operations: Sequence[str] | None = None
    magnitude: float = 1.0
    cutout: bool = True
    mixup: bool = False

    unlabeled_weight: float = 1.0
    threshold: float | None = None
    offline: bool = False
    mutual_information: bool = False
    lora_rank: int = 8
    # Of a text network's layers, from the first. They need no backward pass.
    frozen_share: float = 0.0

    def __post_init__(self) -> None:
        if self.seconds is None and self.steps is None:
            raise ValueError("a recipe needs a budget: seconds, steps or both")
