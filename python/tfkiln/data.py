"""Pipelines over data that is in memory. They run in Python, one element at a time."""

from __future__ import annotations

import builtins
import contextlib
import functools
import itertools
import os
from collections.abc import Callable, Iterable, Iterator as _Iterator
from typing import Any, Self

import numpy as np

from tfkiln import _context, _feeding, _native, _pipeline, _random_ops, dtypes, errors, nest
from tfkiln._array_ops import zeros
from tfkiln._function import Function
from tfkiln._module import Module
from tfkiln._pipeline import Pass, Source
from tfkiln._shape import TensorShape, TensorSpec
from tfkiln._tensor import Tensor, TensorLike, convert
from tfkiln._variable import Variable
from tfkiln.dtypes import DTypeLike

__all__ = ["AUTOTUNE", "INFINITE_CARDINALITY", "UNKNOWN_CARDINALITY", "Dataset", "Iterator"]

AUTOTUNE = INFINITE_CARDINALITY = -1
UNKNOWN_CARDINALITY = -2
# A trace never sees a dataset end, so Python's own loop over one would not either.
_MAX_READS = 1000


def _as_structure(value: Any) -> Any:
    """In a dataset, only tuples and dictionaries are structures. A list is a tensor."""
    if isinstance(value, tuple | dict):
        return nest._like(value, [_as_structure(child) for child in nest._children(value)])
    tensor = convert(value)
    with _context.init_scope():
        return Tensor(_native.evaluate(tensor._output), tensor._owner)


def _to_arrays(tensors: Any) -> Any:
    return nest.map_structure(np.asarray, tensors)


def _to_tensors(arrays: Any, spec: Any) -> Any:
    return nest.pack_sequence_as(
        spec, map(convert, nest.flatten(arrays), [x.dtype for x in nest.flatten(spec)])
    )


def _reshaped(spec: Any, change: Callable[[list[Any]], list[Any]]) -> Any:
    return nest.map_structure(
        lambda x: TensorSpec(change(x.shape.as_list()) if x.shape else None, x.dtype), spec
    )


def _entropy() -> int:
    if _random_ops._Seeding.seed is None:
        return int.from_bytes(os.urandom(7))
    return _random_ops._Seeding.source.getrandbits(56)


class Dataset:
    """A sequence of elements, each of which is a tensor, or a tuple or a dictionary of them."""

    def __init__(self, source: Source, element_spec: Any, count: int) -> None:
        self._source, self.element_spec, self._count = source, element_spec, count
        self._serials = itertools.count()

    @staticmethod
    def from_tensors(tensors: Any) -> Dataset:
        element = _as_structure(tensors)
        arrays = _to_arrays(element)
        return Dataset(
            lambda _: iter([arrays]), nest.map_structure(TensorSpec.from_tensor, element), 1
        )

    @staticmethod
    def from_tensor_slices(tensors: Any) -> Dataset:
        whole = Dataset.from_tensors(tensors)
        counts = {
            spec.shape[0] if spec.shape.rank else None for spec in nest.flatten(whole.element_spec)
        }
        if len(counts) != 1 or (count := counts.pop()) is None:
            raise ValueError("the tensors must have a first axis, of the same size")
        rows = whole.unbatch()
        return Dataset(rows._source, rows.element_spec, count)

    @staticmethod
    def range(*args: int, output_type: DTypeLike = dtypes.int64) -> Dataset:
        numbers, spec = builtins.range(*map(int, args)), TensorSpec([], output_type)
        kind = spec.dtype.as_numpy_dtype
        return Dataset(lambda _: (np.array(i, kind) for i in numbers), spec, len(numbers))

    @staticmethod
    def from_generator(
        generator: Callable[..., Iterable[Any]],
        output_types: Any = None,
        output_shapes: Any = None,
        args: Iterable[Any] = (),
        output_signature: Any = None,
    ) -> Dataset:
        spec = output_signature or _specs_of(output_types, output_shapes)

        def check(value: Any, wanted: Any) -> Any:
            if not isinstance(wanted, TensorSpec):
                items = (
                    [value[key] for key in sorted(wanted)] if isinstance(wanted, dict) else value
                )
                return nest._like(
                    wanted,
                    [
                        check(*pair)
                        for pair in builtins.zip(items, nest._children(wanted), strict=True)
                    ],
                )
            tensor = convert(value, wanted.dtype)
            if not wanted.is_compatible_with(tensor):
                raise errors.InvalidArgumentError(
                    None, None, f"the generator gave {TensorSpec.from_tensor(tensor)} for {wanted}"
                )
            return np.asarray(tensor)

        return Dataset(
            lambda _: (check(x, spec) for x in generator(*args)), spec, UNKNOWN_CARDINALITY
        )

    @staticmethod
    def zip(*datasets: Any) -> Dataset:
        structure = datasets[0] if len(datasets) == 1 else datasets
        parts = nest.flatten(structure)
        counts = [part._count for part in parts if part._count != INFINITE_CARDINALITY]

        def source(run: Pass) -> _Iterator[Any]:
            for elements in builtins.zip(*(part._source(run) for part in parts), strict=False):
                yield nest.pack_sequence_as(structure, elements)

        spec = nest.pack_sequence_as(structure, [part.element_spec for part in parts])
        return Dataset(source, spec, min(counts, default=INFINITE_CARDINALITY))

    def _then(
        self,
        stage: Callable[[_Iterator[Any]], _Iterator[Any]],
        spec: Any = None,
        count: int = UNKNOWN_CARDINALITY,
    ) -> Dataset:
        return Dataset(
            lambda run: stage(self._source(run)), self.element_spec if spec is None else spec, count
        )

    def _counted(self, count: Callable[[int], int]) -> int:
        return self._count if self._count < 0 else count(self._count)

    def _trace(self, function: Callable[..., Any]) -> tuple[Callable[[Any], Any], Any]:
        """`function` from arrays to arrays, and what it gives. A tuple is its arguments."""
        spec = self.element_spec

        def apply(element: Any) -> Any:
            result = Function(function, None)._run(*(element if type(spec) is tuple else [element]))
            return tuple(result) if isinstance(result, list) else result

        with _context.init_scope():
            trace = Function(apply, None, autograph=False).get_concrete_function(spec)
        results = nest.map_structure(
            lambda x: TensorSpec(x.shape, x.dtype), trace.structured_outputs
        )

        def call(arrays: Any) -> Any:
            return _to_arrays(
                trace._call([x._output for x in nest.flatten(_to_tensors(arrays, spec))])
            )

        return call, results

    def map(
        self,
        map_func: Callable[..., Any],
        num_parallel_calls: int | None = None,
        deterministic: bool | None = None,
    ) -> Dataset:
        call, spec = self._trace(map_func)
        return self._then(lambda elements: builtins.map(call, elements), spec, self._count)

    def filter(self, predicate: Callable[..., TensorLike]) -> Dataset:
        call, spec = self._trace(predicate)
        if not isinstance(spec, TensorSpec) or not TensorSpec([], dtypes.bool).is_compatible_with(
            spec
        ):
            raise ValueError(f"a filter must give a boolean scalar, not {spec}")
        return self._then(lambda elements: builtins.filter(call, elements))

    def batch(self, batch_size: int, drop_remainder: bool = False) -> Dataset:
        if (size := int(batch_size)) < 1:
            raise errors.InvalidArgumentError(None, None, "a batch's size must be positive")
        return self._then(
            lambda elements: _pipeline.batches(elements, size, drop_remainder),
            _reshaped(self.element_spec, lambda sizes: [size if drop_remainder else None, *sizes]),
            self._counted(lambda count: count // size if drop_remainder else -(-count // size)),
        )

    def padded_batch(
        self,
        batch_size: int,
        *,
        padding_values: Any = None,
        drop_remainder: bool = False,
    ) -> Dataset:
        """Pads each tensor to the largest sizes in its batch, by default with 0 or b""."""
        specs = nest.flatten(self.element_spec)
        given = nest.flatten(padding_values)
        fills = [
            np.asarray(zeros([], spec.dtype) if value is None else convert(value, spec.dtype))
            for spec, value in builtins.zip(
                specs, given if nest.is_nested(padding_values) else given * len(specs), strict=True
            )
        ]
        padded = self._then(
            lambda elements: _pipeline.padded(elements, int(batch_size), fills), None, self._count
        )
        return padded.batch(batch_size, drop_remainder)

    def unbatch(self) -> Dataset:
        return self._then(
            lambda elements: itertools.chain.from_iterable(builtins.map(_pipeline.rows, elements)),
            _reshaped(self.element_spec, lambda sizes: sizes[1:]),
        )

    def shuffle(
        self, buffer_size: int, seed: int | None = None, reshuffle_each_iteration: bool = True
    ) -> Dataset:
        if (size := int(buffer_size)) < 1:
            raise errors.InvalidArgumentError(None, None, "a buffer's size must be positive")
        own = _entropy() if seed is None else int(seed)

        def source(run: Pass) -> _Iterator[Any]:
            changing = [run.salt if seed is None else own, run.serial, run.count(source)]
            return _pipeline.shuffled(
                self._source(run), size, changing if reshuffle_each_iteration else [own]
            )

        return Dataset(source, self.element_spec, self._count)

    def repeat(self, count: int | None = None) -> Dataset:
        times = None if count is None or count < 0 else int(count)
        total = (
            self._counted(lambda own: own * times)
            if times
            else 0
            if times == 0 or not self._count
            else INFINITE_CARDINALITY
        )
        return Dataset(
            lambda run: _pipeline.repeated(self._source, run, times), self.element_spec, total
        )

    def take(self, count: int) -> Dataset:
        if (most := int(count)) < 0:
            return self
        total = (
            most
            if self._count == INFINITE_CARDINALITY
            else self._counted(lambda own: min(own, most))
        )
        return self._then(lambda elements: itertools.islice(elements, most), None, total)

    def skip(self, count: int) -> Dataset:
        if (first := int(count)) < 0:
            return self.take(0)
        return self._then(
            lambda elements: itertools.islice(elements, first, None),
            None,
            self._counted(lambda own: max(own - first, 0)),
        )

    def shard(self, num_shards: int, index: int) -> Dataset:
        step, first = int(num_shards), int(index)
        if not 0 <= first < step:
            raise errors.InvalidArgumentError(None, None, f"there is no shard {first} of {step}")
        return self._then(
            lambda elements: itertools.islice(elements, first, None, step),
            None,
            self._counted(lambda own: len(builtins.range(first, own, step))),
        )

    def concatenate(self, dataset: Dataset) -> Dataset:
        def join(a: TensorSpec, b: TensorSpec) -> TensorSpec:
            if a.dtype is not b.dtype:
                raise TypeError(f"cannot join a dataset of {a} and one of {b}")
            pairs = (
                builtins.zip(a.shape, b.shape, strict=True)
                if a.shape and a.shape.rank == b.shape.rank
                else None
            )
            return TensorSpec(
                None if pairs is None else [x if x == y else None for x, y in pairs], a.dtype
            )

        counts = self._count, dataset._count
        total = (
            INFINITE_CARDINALITY
            if INFINITE_CARDINALITY in counts
            else min(counts)
            if min(counts) < 0
            else sum(counts)
        )
        spec = nest.map_structure(join, self.element_spec, dataset.element_spec)
        return Dataset(
            lambda run: itertools.chain(self._source(run), dataset._source(run)), spec, total
        )

    def enumerate(self, start: int = 0) -> Dataset:
        return self._then(
            lambda elements: (
                (np.array(i, np.int64), x) for i, x in builtins.enumerate(elements, start)
            ),
            (TensorSpec([], dtypes.int64), self.element_spec),
            self._count,
        )

    def cache(self) -> Dataset:
        """Keeps the elements of the first pass that reaches the end."""
        kept: list[list[Any]] = []

        def source(run: Pass) -> _Iterator[Any]:
            if kept:
                yield from kept[0]
                return
            seen = []
            for element in self._source(run):
                seen.append(element)
                yield element
            kept.append(seen)

        return Dataset(source, self.element_spec, self._count)

    def prefetch(self, buffer_size: int) -> Self:
        """Has no effect."""
        return self

    def apply(self, transformation_func: Callable[[Dataset], Dataset]) -> Dataset:
        return transformation_func(self)

    def reduce(self, initial_state: Any, reduce_func: Callable[[Any, Any], Any]) -> Any:
        state = nest.map_structure(convert, initial_state)
        for element in self:
            state = reduce_func(state, element)
        return state

    def cardinality(self) -> Tensor:
        return convert(self._count, dtypes.int64)

    def __len__(self) -> int:
        if self._count < 0:
            raise TypeError("the dataset is infinite, or its length is unknown")
        return self._count

    def __bool__(self) -> bool:
        return True

    def _start(self) -> Pass:
        return Pass(next(self._serials), _entropy())

    def __iter__(self) -> Iterator:
        return Iterator(self)

    def as_numpy_iterator(self) -> _Iterator[Any]:
        return (
            nest.map_structure(lambda x: x.copy()[()], each) for each in self._source(self._start())
        )

    def _index(self) -> tuple[Tensor, Callable[[Any], Any]]:
        self._refuse_endless()
        return _feeding.feed(self.element_spec, lambda: list(self._source(self._start())))

    def _refuse_endless(self) -> None:
        if self._count == INFINITE_CARDINALITY:
            raise ValueError(
                "a loop in a function reads its dataset first, so that must end; use `take`"
            )

    def __repr__(self) -> str:
        return f"<Dataset element_spec={self.element_spec}>"


def _specs_of(types: Any, shapes: Any) -> Any:
    if not nest.is_nested(types):
        return TensorSpec(TensorShape(shapes), types)
    children = list(nest._children(types))
    given = [None] * len(children) if shapes is None else nest._children(shapes)
    return nest._like(types, [_specs_of(*pair) for pair in zip(children, given, strict=True)])


class Iterator(Module):
    """A place in a dataset. Restoring it from a checkpoint computes the earlier elements again."""

    def __init__(self, dataset: Dataset) -> None:
        run = dataset._start()
        # The pass's two numbers, and how many elements it has given.
        self._reached = [run.serial, run.salt, 0]
        with _context.init_scope():
            self._place = Variable(self._reached, False, name="place", dtype=dtypes.int64)
        # Functions, so that a checkpoint does not look inside.
        self._dataset: Callable[[], Dataset] = lambda: dataset
        self._advance = functools.partial(next, dataset._source(run))

    @property
    def element_spec(self) -> Any:
        return self._dataset().element_spec

    def _next_arrays(self) -> Any:
        if (place := self._place.numpy().tolist()) != self._reached:
            elements = self._dataset()._source(Pass(*place[:2]))
            self._advance = functools.partial(next, itertools.islice(elements, place[2], None))
            self._reached = place
        element = self._advance()
        self._reached[2] += 1
        self._place.assign(np.array(self._reached, np.int64))
        return element

    def _next_or_fail(self) -> list[Any]:
        try:
            return [self._next_arrays()]
        except StopIteration:
            raise errors.OutOfRangeError(None, None, "the dataset has ended") from None

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if trace := _context.thread.trace:
            if trace.depth or len(trace.feeders) > _MAX_READS:
                raise NotImplementedError(
                    "in a traced branch or loop, `next` cannot be used; "
                    "loop over the dataset with `for`"
                )
            return _feeding.feed(self.element_spec, self._next_or_fail)[1](0)
        return _to_tensors(self._next_arrays(), self.element_spec)

    def get_next(self) -> Any:
        return (
            next(self)
            if _context.thread.trace
            else _to_tensors(self._next_or_fail()[0], self.element_spec)
        )

    def _index(self) -> tuple[Tensor, Callable[[Any], Any]]:
        self._dataset()._refuse_endless()

        def rest() -> list[Any]:
            elements = []
            with contextlib.suppress(StopIteration):
                while True:
                    elements.append(self._next_arrays())
            return elements

        return _feeding.feed(self.element_spec, rest)
