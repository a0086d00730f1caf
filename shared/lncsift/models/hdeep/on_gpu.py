"""PlncRNA-HDeep from raw bases, with its LSTM as Keras's own layer, which hands a whole sequence to cuDNN."""

from collections.abc import Callable, Mapping
from typing import Any

from keras import layers, ops

from lncsift.models.device_encoding import windows, word_numbers
from lncsift.models.hdeep.networks import EMBEDDING, UNITS, WordLstm
from lncsift.models.hdeep.scoring import Settings


def adapt(networks: Mapping[str, Any], settings: Settings) -> dict[str, Callable[[Any], Any]]:
    (trained,) = (layer for layer in networks["lstm"].layers if isinstance(layer, WordLstm))
    directions = stock_lstms(trained)

    def lstm(raw: Mapping[str, Any]) -> Any:
        *orders, counts = _words(windows(**raw), settings["p"])
        # Padding comes last, so the state after a row's last word needs no mask. Some masks rule out cuDNN.
        last = ops.maximum(counts - 1, 0)[:, None, None]
        finals = [
            ops.take_along_axis(layer(ops.take(trained.embedding, words, axis=0)), last, axis=1)[:, 0]
            for layer, words in zip(directions, orders, strict=True)
        ]
        return networks["lstm"].layers[-1](ops.where(counts[:, None] > 0, ops.concatenate(finals, axis=1), 0))

    return {"lstm": lstm, "cnn": lambda raw: networks["cnn"]({"bases": windows(**raw)}, training=False)}


def stock_lstms(trained: WordLstm) -> list[Any]:
    """One for each direction, with the same weights."""
    _, *weights = trained.get_weights()
    directions = []
    for kernel, recurrent_kernel, bias in zip(*weights, strict=True):
        directions.append(layer := layers.LSTM(UNITS, return_sequences=True))
        layer.build((None, None, EMBEDDING))
        layer.set_weights([kernel, recurrent_kernel, bias[0]])
    return directions


def _words(bases: Any, p: int) -> tuple[Any, Any, Any]:
    """Each row's words without an N, in order and then last to first, and how many there are."""
    rows, steps = bases.shape[0], bases.shape[1] // p
    words, known = word_numbers([bases[:, first : steps * p : p] for first in range(p)])
    ranks = ops.cumsum(ops.cast(known, "int32"), axis=1)
    counts, words = ranks[:, -1], ops.reshape(ops.where(known, words, 0), (-1,))

    def placed(places: Any) -> Any:
        cells = ops.arange(rows)[:, None] * steps + ops.where(known, places, 0)
        return ops.reshape(ops.segment_sum(words, ops.reshape(cells, (-1,)), rows * steps), (rows, steps))

    return placed(ranks - 1), placed(counts[:, None] - ranks), counts
