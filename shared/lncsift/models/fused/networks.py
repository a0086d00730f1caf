"""The fused network: one branch for the scalars, one for all evidence, and a head over both."""

from collections.abc import Mapping
from typing import Any

import keras
from keras import layers, ops

from lncsift.models.fused.evidence import COMPOSITION, SCALARS
from lncsift.models.fused.scoring import NETWORK

# In standard deviations. Far longer or odder transcripts than any in training then get no wild answer.
CLIP = 6.0


class Standardise(layers.Layer):  # type: ignore[misc]
    """Keeps its constants as weights, because ONNX export turns `Normalization`'s into inputs."""

    def build(self, shape: tuple[int, ...]) -> None:
        self.mean = self.add_weight(shape=shape[1:], initializer="zeros", trainable=False)
        self.scale = self.add_weight(shape=shape[1:], initializer="ones", trainable=False)

    def call(self, inputs: Any) -> Any:
        return ops.clip((inputs - self.mean) * self.scale, -CLIP, CLIP)


def squash(values: Any, settings: Mapping[str, Any]) -> Any:
    """For lengths and scores that span orders of magnitude."""
    if _evidence(settings) == 1:
        return ops.sign(values) * ops.log(ops.abs(values) + 1)
    # A signed fourth root serves as well as a logarithm, which takes ONNX Runtime a fifth of its time.
    root = ops.sqrt(ops.abs(values) + 1)
    return values / (root * ops.sqrt(root))


def build(settings: Mapping[str, Any]) -> dict[str, Any]:
    inputs = {
        "scalars": keras.Input((SCALARS[_evidence(settings)],), name="scalars"),
        "composition": keras.Input((COMPOSITION,), name="composition"),
    }
    scalars = Standardise(name="standard_scalars")(squash(inputs["scalars"], settings))
    composition = Standardise(name="standard_composition")(inputs["composition"])
    members = [
        _member(settings, f"member{index}")([scalars, composition])[0] for index in range(settings["members"])
    ]
    return {NETWORK: keras.Model(inputs, sum(members[1:], members[0]) / len(members))}


def _evidence(settings: Mapping[str, Any]) -> int:
    return int(settings.get("evidence", 1))


def _member(settings: Mapping[str, Any], name: str) -> Any:
    """Takes standardised evidence, and gives the logit and the last hidden layer."""
    width = settings["width"]
    scalars, composition = keras.Input((SCALARS[_evidence(settings)],)), keras.Input((COMPOSITION,))
    deep = layers.Dense(width, "silu")(layers.Dense(width, "silu")(scalars))
    wide = layers.Dense(width * 3 // 2, "silu")(layers.concatenate([scalars, composition]))
    fused = layers.Dense(width, "silu")(layers.concatenate([deep, layers.Dropout(0.3)(wide)]))
    fused = layers.Dropout(0.1)(fused)
    return keras.Model([scalars, composition], [layers.Dense(1)(fused), fused], name=name)
