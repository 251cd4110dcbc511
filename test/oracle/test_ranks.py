"""Ranks that data decides, as that of a decoded image does."""

import struct

import numpy as np
import pytest
import tensorflow as tf

from harness.compare import SUMMED
from harness.draw import Const

pytestmark = pytest.mark.draws(4 / 3)


def gif(draw, count):
    """Frames of 128 colours, so that each code is a byte. Later ones may be partial."""
    width, height = draw.integers(2, 2, 6)
    data = b"GIF89a" + struct.pack("<HHBBB", width, height, 0xF6, 0, 0) + draw.rng.bytes(3 * 128)
    for number in range(count):
        left, top = draw.integers(2, 0, 1) if number else (0, 0)
        box = (left, top, width - left, height - top)
        data += b"\x21\xf9\x04" + struct.pack("<BHBB", number > 0 and draw.chance(), 0, 3, 0)
        codes = bytes([128, *draw.integers(box[2] * box[3], 0, 7), 129])
        data += b"\x2c" + struct.pack("<HHHHBBB", *box, 0, 7, len(codes)) + codes + b"\x00"
    return data + b"\x3b"


def image(draw):
    if draw.chance():
        return gif(draw, draw.integer(1, 3))
    return tf.io.encode_png(draw.tensor("uint8", [3, 4, 3], within=(0, 255))).numpy()


def exactly(data):
    return Const(np.array(data, object))


def test_decode_gif(draw, check):
    check.op("DecodeGif", contents=exactly(image(draw)))


def test_gif_as_another_format(draw, check):
    count, op = draw.integer(1, 2), draw.choice(["DecodeJpeg", "DecodePng"])
    check.op(op, invalid=count > 1, contents=exactly(gif(draw, count)))


def test_gif_cut_short(draw, check):
    data = gif(draw, 2)
    check.op("DecodeGif", contents=exactly(data[:-1]))
    check.op("DecodeGif", invalid=True, contents=exactly(data[: draw.integer(4, 390)]))


def test_decode_image(draw, check):
    check.op(
        "DecodeImage",
        SUMMED,
        contents=exactly(image(draw)),
        channels=draw.choice([0, 3]),
        dtype=draw.choice([tf.uint8, tf.uint16, tf.float32]),
        expand_animations=draw.chance(0.8),
    )


@pytest.mark.draws(1 / 3)
def test_many_images(draw, check):
    """Too many to compile for every choice of ranks."""

    def totals(files):
        images = [tf.io.decode_image(file, dtype=tf.float32) for file in tf.unstack(files, 7)]
        return [tf.reduce_sum(each, axis=0) for each in images]

    check.graph(totals, exactly([image(draw) for _ in range(7)]), tolerance=SUMMED)


def test_map_over_images(draw, check):
    def decode(files):
        return tf.map_fn(tf.io.decode_image, files, fn_output_signature=tf.uint8)

    check.graph(decode, exactly([image(draw)] * 3))


def test_branches(draw, check):
    def choose(x, index):
        y = tf.switch_case(index, [lambda: x, lambda: x[0], lambda: tf.reduce_sum(x)])
        return y * 2, tf.rank(y), tf.shape(y), tf.reduce_sum(y)

    x = draw.tensor(shape=draw.shape(2, 3, empty=0, limit=200))
    check.graph(choose, x, np.array(draw.integer(0, 2), np.int32), tolerance=SUMMED)


def test_loop_that_drops_axes(draw, check):
    def peel(x, count):
        return tf.while_loop(
            lambda i, _: i < count,
            lambda i, y: (i + 1, tf.reduce_max(y, axis=0)),
            [0, x],
            shape_invariants=[tf.TensorShape([]), tf.TensorShape(None)],
        )[1]

    x = draw.tensor(shape=draw.shape(3, 3, empty=0, limit=200))
    check.graph(peel, x, np.array(draw.integer(0, 3), np.int32))
