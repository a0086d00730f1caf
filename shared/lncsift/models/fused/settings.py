"""What `--set` can change in the fused architecture."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import PositiveInt

from lncsift.models.fitting.settings import ArchitectureSettings, LearningRate, between


class FusedSettings(ArchitectureSettings):
    architecture = "fused"
    structural = ("members", "width")
    fine_tuning_defaults: ClassVar[Mapping[str, Any]] = {
        "epochs": 8,
        "learning_rate": 5e-4,
        "weight_decay": 0.05,
    }

    members: Annotated[int, between(1, 16)] = 1
    width: Annotated[int, between(1, 1024)] = 96
    epochs: PositiveInt = 36
    learning_rate: LearningRate = 3e-3
    weight_decay: Annotated[float, between(0, 10)] = 0.4
