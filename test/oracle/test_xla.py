import numpy as np
from tensorflow.compiler.tf2xla.python import xla

from harness.compare import SUMMED


def block_of(draw):
    """A tensor, the shape of a block of it, and a start that may be out of range."""
    dtype = draw.choice([np.float32, np.int32, np.int64, np.bool_, np.float16])
    x = draw.tensor(dtype, draw.shape(min_rank=1, empty=0))
    start = np.int32([draw.integer(-3, size + 3) for size in x.shape])
    return x, [draw.integer(1, size) for size in x.shape], draw.operand(start)


def test_dynamic_slice(draw, check):
    x, sizes, start = block_of(draw)
    check.graph(lambda x, start: xla.dynamic_slice(x, start, sizes), x, start)


def test_dynamic_update_slice(draw, check):
    x, sizes, start = block_of(draw)
    check.graph(xla.dynamic_update_slice, x, draw.tensor(x.dtype, sizes), start)


def test_a_block_must_fit(draw, check):
    x, update = draw.tensor(shape=[3, 4]), draw.tensor(shape=[2, 5])
    check.graph(lambda x, y: xla.dynamic_update_slice(x, y, [0, 0]), x, update, invalid=True)


def test_pad(draw, check):
    x = draw.tensor(shape=draw.shape(min_rank=1, max_rank=3, empty=0))
    low, high = ([draw.integer(-(size // 2), 3) for size in x.shape] for _ in range(2))
    interior = [draw.integer(0, 2) for _ in x.shape]
    check.graph(lambda x, value: xla.pad(x, value, low, high, interior), x, draw.tensor(shape=[]))


def test_einsum(draw, check):
    x, y = draw.tensor(shape=[2, 5, 7]), draw.tensor(shape=[7, 3])
    check.graph(lambda x, y: xla.einsum(x, y, "abc,cd->dab"), x, y, tolerance=SUMMED)


def test_hints_change_nothing(draw, check):
    def hinted(x, y):
        return xla.optimization_barrier(xla.sharding(x), y)

    check.graph(hinted, draw.tensor(), draw.tensor(), reference=lambda x, y: [x, y])
