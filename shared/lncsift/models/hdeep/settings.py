"""What `--set` can change in PlncRNA-HDeep."""

from typing import Annotated, Literal

from lncsift.models.fitting.settings import ArchitectureSettings, Epochs, LearningRate, between


class HdeepSettings(ArchitectureSettings):
    architecture = "hdeep"
    structural = ("p", "maxlen")

    p: Annotated[int, between(1, 6)] = 3
    maxlen: Annotated[int, between(100, 30_000)] = 9300
    batch_size: Annotated[int, between(1, 1024)] = 64
    lstm_epochs: Epochs = 20
    lstm_learning_rate: LearningRate = 5e-3
    cnn_epochs: Epochs = 30
    cnn_optimizer: Literal["adam", "sgd"] = "adam"
    cnn_learning_rate: LearningRate = 5e-3
