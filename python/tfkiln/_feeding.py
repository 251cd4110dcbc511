"""Gives a traced function the elements of a dataset, which are gathered before each call."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tfkiln import _array_ops, _context, dtypes, nest
from tfkiln._shape import TensorSpec
from tfkiln._tensor import Tensor
from tfkiln._variable import Variable


class _Column:
    """One tensor of each element: their values end to end, where each starts, and their shapes."""

    def __init__(self, spec: TensorSpec) -> None:
        if not spec.shape:
            raise ValueError("a function can only read a dataset whose elements' ranks are known")
        self.spec = spec
        with _context.init_scope():
            self.values = Variable(_array_ops.zeros([0], spec.dtype), False, shape=[None])
            self.starts = Variable(np.zeros(1, np.int64), False, shape=[None])
            self.shapes = Variable(
                np.zeros((0, len(spec.shape)), np.int64), False, shape=[None, len(spec.shape)]
            )

    def fill(self, arrays: list[Any]) -> None:
        empty = _array_ops.zeros([0], self.spec.dtype)
        self.values.assign(np.concatenate([x.ravel() for x in arrays]) if arrays else empty)
        self.starts.assign(np.cumsum([0, *(x.size for x in arrays)], dtype=np.int64))
        self.shapes.assign(
            np.array([x.shape for x in arrays], np.int64).reshape(len(arrays), len(self.spec.shape))
        )

    def at(self, place: Any) -> Tensor:
        flat = self.values[self.starts[place] : self.starts[place + 1]]
        sizes = [
            self.shapes[place, axis] if size is None else size
            for axis, size in enumerate(self.spec.shape)
        ]
        shape = [_array_ops.cast(size, dtypes.int64) for size in sizes]
        return _array_ops.ensure_shape(_array_ops.reshape(flat, shape), self.spec.shape)


def feed(spec: Any, gather: Callable[[], list[Any]]) -> tuple[Tensor, Callable[[Any], Any]]:
    """How many elements `gather` gives for this call, and a function that gives each."""
    trace = _context.thread.trace
    if trace is None:
        raise NotImplementedError(
            "a dataset can be read eagerly or in a tf.function, not in a Graph"
        )
    columns = [_Column(leaf) for leaf in nest.flatten(spec)]

    @contextlib.contextmanager
    def feeder() -> Iterator[None]:
        elements = [nest.flatten(element) for element in gather()]
        for i, column in enumerate(columns):
            column.fill([element[i] for element in elements])
        try:
            yield
        finally:
            for column in columns:
                column.fill([])

    trace.feeders.append(feeder)
    count = _array_ops.size(columns[0].starts) - 1
    return count, lambda place: nest.pack_sequence_as(
        spec, [column.at(place) for column in columns]
    )
