"""Base64, CSV, protocol buffers and images."""

import base64
import struct
import zlib

import numpy as np
import pytest
import tensorflow as tf

from harness import dtypes
from harness.draw import Const
from harness.references import raw_op
from harness.strings import ASCII, MALFORMED, array_of, small_shape, strings, text

FEATURE_TYPES = [tf.float32, tf.int64, tf.string]


def exactly(data):
    """Bytes that may end in NUL, and so cannot be fed from a .npy file."""
    return Const(np.array(data, object))


def test_base64(draw, check):
    x = strings(draw, pieces=MALFORMED)
    check.op("EncodeBase64", input=x, pad=draw.chance())

    def encoded():
        digits = base64.urlsafe_b64encode(text(draw, MALFORMED))
        return digits.rstrip(b"=") if draw.chance() else digits

    check.op("DecodeBase64", input=array_of(encoded, x.shape))


def test_decode_raw(draw, check):
    dtype, count = draw.dtype("DecodeRaw", "out_type", dtypes.INTEGERS), draw.integer(0, 4)
    rows = [draw.rng.bytes(count * dtype.itemsize) for _ in range(draw.integer(1, 3))]
    check.op("DecodeRaw", bytes=exactly(rows), out_type=dtype, little_endian=draw.chance())


@pytest.mark.draws(2)
def test_decode_csv(draw, check):
    fields = [["1.5", '"-2"', "", "NA"], ["7", " 8", ""], ["x y", '"a;""b"', '""', "", "NA"]]
    defaults = [np.float32([9]), np.array(4), np.array([b"none"])]
    selected = draw.choice([[], [1], [0, 2]])
    check.op(
        "DecodeCSV",
        records=array_of(lambda: ";".join(map(draw.choice, fields)), small_shape(draw)),
        record_defaults=[defaults[i] for i in selected or range(3)],
        field_delim=";",
        na_value="NA",
        select_cols=selected,
    )


def test_tensor_protos(draw, check):
    x = strings(draw) if draw.chance(0.3) else draw.tensor(draw.dtype(), small_shape(draw))
    check.op("SerializeTensor", tensor=x)
    serialized, dtype = tf.io.serialize_tensor(x).numpy(), tf.constant(x).dtype

    def parse(message):
        first, second, third = (
            raw_op("ParseTensor")(serialized=message, out_type=dtype) for _ in range(3)
        )
        return tf.ensure_shape(first, [None] * x.ndim), tf.reshape(second, [-1]), third

    check.graph(parse, exactly(serialized))


def feature(draw, dtype, count):
    if dtype == tf.string:
        return tf.train.Feature(bytes_list={"value": [text(draw, ASCII) for _ in range(count)]})
    kind = "float_list" if dtype == tf.float32 else "int64_list"
    return tf.train.Feature(
        **{kind: {"value": draw.tensor(dtype.as_numpy_dtype, [count]).tolist()}}
    )


def feature_default(draw, dtype, shape):
    return strings(draw, shape) if dtype == tf.string else draw.tensor(dtype.as_numpy_dtype, shape)


@pytest.mark.draws(2)
@pytest.mark.parametrize("op", ["ParseExample", "ParseExampleV2", "ParseSingleExample"])
def test_parse_example(op, draw, check):
    keys = ["s0", "s1", "fixed", "padded", "ragged"]
    types = {key: draw.choice(FEATURE_TYPES) for key in keys}

    def example():
        counts = {key: 6 if key == "fixed" else 2 * draw.integer(0, 3) for key in keys}
        features = {k: feature(draw, types[k], counts[k]) for k in keys if draw.chance(0.8)}
        return tf.train.Example(features={"feature": features}).SerializeToString()

    single = op == "ParseSingleExample" or (op == "ParseExampleV2" and draw.chance())
    sparse = keys[: draw.integer(0, 2)]
    arguments = {
        "serialized": exactly(example() if single else [example() for _ in range(3)]),
        "sparse_keys": sparse,
        "sparse_types": [types[key] for key in sparse],
        "dense_keys": ["fixed", "padded"],
        "dense_defaults": [
            feature_default(draw, types["fixed"], [2, 3]),
            feature_default(draw, types["padded"], []),
        ],
        "dense_shapes": [[2, 3], [None, 2]],
    }
    if op != "ParseSingleExample":
        arguments["names"] = []
    if op != "ParseExample":
        arguments["num_sparse"] = len(sparse)
    if op == "ParseExampleV2":
        arguments["ragged_keys"] = ["ragged"]
        arguments["ragged_value_types"] = [types["ragged"]]
        arguments["ragged_split_types"] = [draw.choice([tf.int32, tf.int64])]
    check.op(op, **arguments)


def picture(draw, channels, dtype="uint8"):
    shape = [draw.integer(1, 40), draw.integer(1, 40), draw.choice(channels)]
    return draw.tensor(dtype, shape, within=(0, 65535))


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(draw):
    """Also with palettes, transparent colours and few bits, which TensorFlow cannot write."""
    if draw.chance():
        dtype = draw.choice(["uint8", "uint16"])
        return tf.io.encode_png(picture(draw, [1, 2, 3, 4], dtype)).numpy()
    (width, height), depth, indexed = draw.integers(2, 1, 9), 2 ** draw.integer(0, 3), draw.chance()
    chunks = {b"IHDR": struct.pack(">IIBB3x", width, height, depth, 3 * indexed)}
    if indexed:
        chunks[b"PLTE"] = draw.rng.bytes(3 << depth)
    if draw.chance():
        chunks[b"tRNS"] = b"\0\1"
    rows = (b"\0" + draw.rng.bytes((width * depth + 7) // 8) for _ in range(height))
    chunks |= {b"IDAT": zlib.compress(b"".join(rows)), b"IEND": b""}
    return b"\x89PNG\r\n\x1a\n" + b"".join(png_chunk(*chunk) for chunk in chunks.items())


def jpeg(draw):
    return tf.io.encode_jpeg(picture(draw, [1, 3]), progressive=draw.chance()).numpy()


def bmp(draw):
    width, height, depth = draw.integer(1, 9), draw.integer(1, 9), draw.choice([1, 3, 4])
    pixels = draw.rng.bytes(height * ((width * depth + 3) // 4 * 4))
    sizes = (54 + len(pixels), 54, 40, width, draw.choice([height, -height]), 1, 8 * depth)
    return struct.pack("<2sI4xIIiiHH24x", b"BM", *sizes) + pixels


@pytest.mark.draws(2)
def test_decode_png(draw, check):
    options = {"channels": draw.choice([0, 1, 3, 4]), "dtype": draw.choice([tf.uint8, tf.uint16])}
    check.op("DecodePng", contents=exactly(png(draw)), **options)


@pytest.mark.draws(2)
def test_decode_jpeg(draw, check):
    check.op(
        "DecodeJpeg",
        contents=exactly(jpeg(draw)),
        channels=draw.choice([0, 1, 3]),
        ratio=draw.choice([1, 1, 2, 4, 8]),
        fancy_upscaling=draw.chance(),
        dct_method=draw.choice(["", "INTEGER_FAST", "INTEGER_ACCURATE"]),
    )


def test_decode_bmp(draw, check):
    check.op("DecodeBmp", contents=exactly(bmp(draw)), channels=draw.choice([0, 3, 4]))


@pytest.mark.parametrize("encoded", [png, jpeg, bmp])
def test_decode_image(encoded, draw, check):
    # TensorFlow crashes on a BMP image of a wider dtype.
    for dtype in ["uint8"] if encoded is bmp else ["uint8", "uint16", "float32"]:
        channels = draw.choice([0, 3])
        check.op("DecodeImage", contents=exactly(encoded(draw)), channels=channels, dtype=dtype)


@pytest.mark.parametrize("encoded", [png, jpeg, bmp])
def test_truncated_image(encoded, draw, check):
    data = encoded(draw)
    check.op("DecodeImage", contents=exactly(data[: draw.integer(0, len(data) - 20)]), invalid=True)


def test_encode_png(draw, check):
    """The bytes depend on the version of zlib, so the pixels are compared."""
    image, level = (
        picture(draw, [1, 2, 3, 4], draw.choice(["uint8", "uint16"])),
        draw.integer(-1, 9),
    )

    def round_trip(x):
        contents = raw_op("EncodePng")(image=x, compression=level)
        return tf.io.decode_png(contents, dtype=x.dtype)

    check.graph(round_trip, image)


def test_encode_jpeg(draw, check):
    check.op(
        "EncodeJpeg",
        image=picture(draw, [1, 3]),
        quality=draw.integer(0, 100),
        progressive=draw.chance(),
        optimize_size=draw.chance(),
        chroma_downsampling=draw.chance(),
        density_unit=draw.choice(["in", "cm"]),
        x_density=draw.integer(1, 600),
        xmp_metadata=draw.choice(["", "<x/>"]),
    )


@pytest.mark.draws(2)
@pytest.mark.parametrize("op", ["ParseSequenceExampleV2", "ParseSingleSequenceExample"])
def test_parse_sequence_example(op, draw, check):
    types = {key: draw.choice(FEATURE_TYPES) for key in "abcxyz"}

    def steps(key):
        counts = [2 if key == "y" else draw.integer(0, 3) for _ in range(draw.integer(0, 3))]
        return tf.train.FeatureList(feature=[feature(draw, types[key], n) for n in counts])

    def example():
        context = {key: feature(draw, types[key], 2) for key in "abc" if draw.chance(0.8)}
        lists = {key: steps(key) for key in "xyz" if draw.chance(0.8)}
        return tf.train.SequenceExample(
            context={"feature": context}, feature_lists={"feature_list": lists}
        ).SerializeToString()

    arguments = {
        "context_sparse_keys": ["a"],
        "context_sparse_types": [types["a"]],
        "context_dense_keys": ["b"],
        "context_dense_shapes": [[2]],
        "context_dense_defaults": [feature_default(draw, types["b"], [2])],
        "feature_list_sparse_keys": ["x"],
        "feature_list_sparse_types": [types["x"]],
        "feature_list_dense_keys": ["y"],
        "feature_list_dense_types": [types["y"]],
        "feature_list_dense_shapes": [[1, 2]],
        "feature_list_dense_missing_assumed_empty": ["y"],
        "serialized": exactly(example()),
        "debug_name": "",
    }
    if op == "ParseSequenceExampleV2":
        arguments |= {
            "serialized": exactly([example() for _ in range(draw.integer(1, 3))]),
            "debug_name": [],
            "Ncontext_sparse": 1,
            "Nfeature_list_sparse": 1,
            "Nfeature_list_dense": 1,
            "feature_list_dense_missing_assumed_empty": [True],
            "context_ragged_keys": ["c"],
            "context_ragged_value_types": [types["c"]],
            "context_ragged_split_types": [tf.int32],
            "feature_list_ragged_keys": ["z"],
            "feature_list_ragged_value_types": [types["z"]],
            "feature_list_ragged_split_types": [tf.int64],
        }
    check.op(op, **arguments)
