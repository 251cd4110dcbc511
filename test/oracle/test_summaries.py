"""Summaries, compared as bytes unless they hold an image or a tensor."""

import numpy as np
import tensorflow as tf

from harness.compare import EXACT

raw = tf.raw_ops


def as_bytes(summary):
    return tf.io.decode_raw(summary, tf.uint8)


def test_merged_summaries(draw, check):
    def summarise(scalars, values, sounds):
        parts = [
            raw.ScalarSummary(tags=["a", "b"], values=scalars),
            raw.HistogramSummary(tag="h", values=values),
            raw.AudioSummaryV2(tag="s", tensor=sounds, sample_rate=8000.0, max_outputs=limit),
        ]
        return as_bytes(raw.MergeSummary(inputs=parts))

    limit = draw.integer(1, 3)
    scalars = draw.tensor(draw.dtype("ScalarSummary"), [2])
    sounds = draw.tensor(shape=[2, 5, *draw.choice([[], [2]])])
    check.graph(summarise, scalars, draw.tensor("int32", [30]), sounds)


def test_a_tag_cannot_repeat(draw, check):
    def twice(x):
        return raw.MergeSummary(inputs=[raw.ScalarSummary(tags="a", values=x)] * 2)

    check.graph(twice, draw.tensor(shape=[]), invalid=True)


def test_image_summary(draw, check):
    def pixels(images):
        summary = raw.ImageSummary(tag="i", tensor=images, max_images=1)
        # The PNG file is the message's last field.
        return tf.io.decode_png(b"\x89PNG" + tf.strings.split(summary, b"PNG", 1)[1])

    images = draw.tensor(shape=[2, 3, 4, draw.choice([1, 3, 4])], within=(draw.choice([-2, 0]), 2))
    check.v1_graph(pixels, draw.sprinkle(images, [np.nan], 0.05), tolerance=EXACT)


def test_tensor_summary(draw, check):
    def summarise(x):
        return as_bytes(
            raw.TensorSummaryV2(tag="t", tensor=x, serialized_summary_metadata=b"\x12\x01n")
        )

    check.graph(summarise, draw.tensor(shape=[2, 3]))
