"""Connectionist temporal classification. TensorFlow adds logarithms in float32 at any dtype."""

import numpy as np
import pytest

from harness.compare import COMPOUNDED, SUMMED

pytestmark = pytest.mark.draws(2)


def test_ctc_greedy_decoder(draw, check):
    steps, batch, classes = draw.integers(3, 1, 6)
    check.op(
        "CTCGreedyDecoder",
        SUMMED,
        inputs=draw.tensor(draw.dtype("CTCGreedyDecoder"), [steps, batch, classes]),
        sequence_length=draw.tensor("int32", [batch], within=(0, steps)),
        merge_repeated=draw.chance(),
        blank_index=draw.integer(-classes, classes - 1),
    )


def test_ctc_beam_search_decoder(draw, check):
    steps, batch, classes = draw.integer(3, 12), draw.integer(1, 3), draw.integer(3, 6)
    width = draw.choice([2, 5, 100])
    check.op(
        "CTCBeamSearchDecoder",
        COMPOUNDED,
        inputs=draw.tensor("float32", [steps, batch, classes], scale=2),
        sequence_length=draw.tensor("int32", [batch], within=(2, steps)),
        beam_width=width,
        top_paths=draw.integer(1, min(width, 3)),
        merge_repeated=draw.chance(),
    )


def test_ctc_loss(draw, check):
    steps, batch, classes = draw.integer(4, 9), draw.integer(1, 4), draw.integer(2, 5)
    indices = np.int64([[i, j] for i in range(batch) for j in range(draw.integer(1, 4))])
    check.op(
        "CTCLoss",
        COMPOUNDED,
        inputs=draw.tensor("float32", [steps, batch, classes]),
        labels_indices=indices,
        labels_values=draw.tensor("int32", [len(indices)], within=(0, classes - 2)),
        sequence_length=draw.tensor("int32", [batch], within=(0, steps)),
        preprocess_collapse_repeated=draw.chance(),
        ctc_merge_repeated=draw.chance(),
        ignore_longer_outputs_than_inputs=True,
    )
