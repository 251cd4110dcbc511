"""The stages of a dataset, as generators of structures of NumPy arrays."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from tfkiln import errors, nest


@dataclasses.dataclass
class Pass:
    """One iterator's way through a dataset. Its shuffles follow from these two numbers."""

    # How many iterators the dataset had before, and a random number for shuffles without a seed.
    serial: int
    salt: int
    starts: dict[int, int] = dataclasses.field(default_factory=dict)

    def count(self, stage: object) -> int:
        """How often `stage` has been started before, as by a `repeat` after it."""
        self.starts[id(stage)] = self.starts.get(id(stage), -1) + 1
        return self.starts[id(stage)]


Source = Callable[[Pass], Iterator[Any]]


def batches(elements: Iterator[Any], size: int, drops_remainder: bool) -> Iterator[Any]:
    while len(group := list(itertools.islice(elements, size))) >= (size if drops_remainder else 1):
        yield nest.map_structure(_stack, *group)


def _stack(*arrays: Any) -> Any:
    if len({array.shape for array in arrays}) > 1:
        shapes = sorted({array.shape for array in arrays})
        raise errors.InvalidArgumentError(
            None, None, f"cannot batch elements of shapes {shapes[0]} and {shapes[1]}"
        )
    return np.stack(arrays)


def padded(elements: Iterator[Any], size: int, fills: list[Any]) -> Iterator[Any]:
    """The elements, each padded to the largest sizes in its group of `size`."""
    while group := list(itertools.islice(elements, size)):
        leaves = [nest.flatten(element) for element in group]
        shapes = [
            tuple(map(max, zip(*(array.shape for array in column), strict=True)))
            for column in zip(*leaves, strict=True)
        ]
        for element, arrays in zip(group, leaves, strict=True):
            grown = [np.full(shape, fill) for shape, fill in zip(shapes, fills, strict=True)]
            for whole, array in zip(grown, arrays, strict=True):
                whole[(*map(slice, array.shape), ...)] = array
            yield nest.pack_sequence_as(element, grown)


def rows(arrays: Any) -> Iterator[Any]:
    leaves = nest.flatten(arrays)
    for i in range(len(leaves[0])):
        yield nest.pack_sequence_as(arrays, [leaf[i, ...] for leaf in leaves])


def shuffled(elements: Iterator[Any], size: int, entropy: Iterable[int]) -> Iterator[Any]:
    random = np.random.default_rng([number % 2**64 for number in entropy])
    buffer = list(itertools.islice(elements, size))
    while buffer:
        place = random.integers(len(buffer))
        buffer[place], buffer[-1] = buffer[-1], buffer[place]
        yield buffer.pop()
        buffer += itertools.islice(elements, 1)


def repeated(source: Source, run: Pass, count: int | None) -> Iterator[Any]:
    for _ in itertools.count() if count is None else range(count):
        is_empty = True
        for element in source(run):
            is_empty = False
            yield element
        if is_empty:
            return
