"""The fused networks. A teacher has one branch for the scalars, one for all evidence, and a head over both.

What scores is a small student of it. Evidence version 1 has no student, and its teachers score.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import keras
from keras import layers, ops

from lncsift.models.fused.columns import COMPOSITION, CORE_COLUMNS
from lncsift.models.fused.evidence import CLIP, INPUTS
from lncsift.models.fused.scoring import NETWORK


class Standardise(layers.Layer):  # type: ignore[misc]
    """Keeps its constants as weights, because ONNX export turns `Normalization`'s into inputs."""

    def build(self, shape: tuple[int, ...]) -> None:
        self.mean = self.add_weight(shape=shape[1:], initializer="zeros", trainable=False)
        self.scale = self.add_weight(shape=shape[1:], initializer="ones", trainable=False)

    def call(self, inputs: Any) -> Any:
        return ops.clip((inputs - self.mean) * self.scale, -CLIP, CLIP)


def build(settings: Mapping[str, Any]) -> dict[str, Any]:
    if settings.get("evidence", 1) == 1:
        return {NETWORK: _first_network(settings)}
    evidence = keras.Input((CORE_COLUMNS,), name="evidence")
    return {NETWORK: keras.Model({"evidence": evidence}, _student(settings["layers"])([evidence])[0])}


def squash(values: Any) -> Any:
    """Of the scalars of version 1."""
    return ops.sign(values) * ops.log(ops.abs(values) + 1)


def _first_network(settings: Mapping[str, Any]) -> Any:
    inputs = {name: keras.Input((len(columns),), name=name) for name, columns in INPUTS[1].items()}
    scalars = Standardise(name="standard_scalars")(squash(inputs["scalars"]))
    composition = Standardise(name="standard_composition")(inputs["composition"])
    members = [
        teacher(scalars.shape[1], settings["width"], f"member{index}")([scalars, composition])[0]
        for index in range(settings["members"])
    ]
    return keras.Model(inputs, sum(members[1:], members[0]) / len(members))


def teacher(scalar_columns: int, width: int, name: str) -> Any:
    """Takes standardised evidence, and gives the logit and the last hidden layer."""
    scalars, composition = keras.Input((scalar_columns,)), keras.Input((len(COMPOSITION),))
    deep = layers.Dense(width, "silu")(layers.Dense(width, "silu")(scalars))
    wide = layers.Dense(width * 3 // 2, "silu")(layers.concatenate([scalars, composition]))
    fused = layers.Dense(width, "silu")(layers.concatenate([deep, layers.Dropout(0.3)(wide)]))
    fused = layers.Dropout(0.1)(fused)
    return keras.Model([scalars, composition], [layers.Dense(1)(fused), fused], name=name)


def _student(widths: Sequence[int]) -> Any:
    """Takes and gives what a teacher does, so that it is fine-tuned in the same way."""
    evidence = hidden = keras.Input((CORE_COLUMNS,))
    for width in widths:
        hidden = layers.Dense(width, "silu")(hidden)
    return keras.Model([evidence], [layers.Dense(1)(hidden), hidden], name="member0")
