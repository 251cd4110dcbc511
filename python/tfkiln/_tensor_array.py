"""Lists of tensors that loops can carry, and the loops that are made of them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfkiln import _array_ops, _context, dtypes, errors, nest, raw_ops
from tfkiln._composite import Composite
from tfkiln._control_flow import while_loop
from tfkiln._shape import ShapeLike, TensorShape
from tfkiln._tensor import Tensor, TensorLike, convert, convert_to_tensor
from tfkiln.dtypes import DTypeLike, as_dtype


class _Kind:
    """What an array shares with those that come from it, and so with the results of its loops."""

    def __init__(self, dtype: DTypeLike, shape: ShapeLike, grows: bool, infers: bool) -> None:
        self.dtype, self.shape = as_dtype(dtype), TensorShape(shape)
        self.grows, self.infers = grows, infers
        # The number of items, where it is known and cannot change.
        self.size: int | None = None

    def admit(self, shape: TensorShape) -> None:
        if not self.shape.is_compatible_with(shape):
            raise ValueError(f"the array holds items of shape {self.shape}, not {shape}")
        if self.infers and shape:
            known = self.shape or shape
            self.shape = TensorShape(
                [b if a is None else a for a, b in zip(known, shape, strict=True)]
            )


class TensorArray(Composite):
    """A list of tensors of one dtype. Use the array that `write` returns, as a trace needs that."""

    _kind: _Kind
    # Eagerly, the items, with None for each that is unwritten.
    _items: list[Tensor | None] | Tensor

    def __init__(
        self,
        dtype: DTypeLike,
        size: TensorLike = None,
        dynamic_size: bool | None = None,
        clear_after_read: bool | None = None,
        *,
        infer_shape: bool = True,
        element_shape: ShapeLike = None,
        name: str | None = None,
    ) -> None:
        if size is None:
            raise ValueError("a TensorArray needs a size, which may be 0 if it is dynamic")
        self._kind = _Kind(dtype, element_shape, bool(dynamic_size), infer_shape)
        count = convert(size, dtypes.int32)
        if count._output.has_value and not dynamic_size:
            self._kind.size = int(count)
        self._items = [None] * int(count) if _context.executing_eagerly() else self._reserve(count)

    @property
    def dtype(self) -> dtypes.DType:
        return self._kind.dtype

    @property
    def element_shape(self) -> TensorShape:
        return self._kind.shape

    def _sizes(self) -> Any:
        sizes = self._kind.shape._to_native()
        return convert(-1 if sizes is None else sizes, dtypes.int32)

    def _reserve(self, count: TensorLike) -> Tensor:
        return raw_ops.TensorListReserve(
            element_shape=self._sizes(), num_elements=count, element_dtype=self.dtype
        )

    def _take_apart(self) -> tuple[Callable[..., Any], _Kind, list[Any]]:
        return _array_of, self._kind, [self._as_list()]

    def _as_list(self) -> Tensor:
        if isinstance(self._items, Tensor):
            return self._items
        array = _array_of(self._kind, self._reserve(len(self._items)))
        for index, item in enumerate(self._items):
            array = array if item is None else array.write(index, item)
        return array._as_list()

    def _eager(self) -> list[Tensor | None] | None:
        return (
            self._items if isinstance(self._items, list) and _context.executing_eagerly() else None
        )

    def _shaped(self, tensor: Tensor, *leading: int | None) -> Tensor:
        shape = self._kind.shape
        return _array_ops.ensure_shape(tensor, [*leading, *shape]) if shape else tensor

    def _check(self, items: list[Tensor | None], index: TensorLike, may_grow: bool = False) -> int:
        place = int(index)
        if place < 0 or (place >= len(items) and not may_grow):
            raise errors.OutOfRangeError(
                None, None, f"index {place} is outside an array of size {len(items)}"
            )
        return place

    def size(self, name: str | None = None) -> Tensor:
        if (items := self._eager()) is not None:
            return convert(len(items))
        return raw_ops.TensorListLength(input_handle=self._as_list())

    def write(self, index: TensorLike, value: TensorLike, name: str | None = None) -> TensorArray:
        item = convert_to_tensor(value, self.dtype)
        self._kind.admit(item.shape)
        if (items := self._eager()) is not None:
            place = self._check(items, index, self._kind.grows)
            items += [None] * (place + 1 - len(items))
            items[place] = item
            return self
        written = raw_ops.TensorListSetItem(
            input_handle=self._as_list(),
            index=_array_ops.cast(index, dtypes.int32),
            item=item,
            resize_if_index_out_of_bounds=self._kind.grows,
        )
        return _array_of(self._kind, written)

    def read(self, index: TensorLike, name: str | None = None) -> Tensor:
        if (items := self._eager()) is not None:
            item = items[self._check(items, index)]
            return (
                _array_ops.zeros(self._kind.shape.as_list(), self.dtype) if item is None else item
            )
        return self._shaped(
            raw_ops.TensorListGetItem(
                input_handle=self._as_list(),
                index=_array_ops.cast(index, dtypes.int32),
                element_shape=self._sizes(),
                element_dtype=self.dtype,
            )
        )

    def stack(self, name: str | None = None) -> Tensor:
        if (items := self._eager()) is not None:
            return self.gather(range(len(items)))
        rows = raw_ops.TensorListStack(
            input_handle=self._as_list(), element_shape=self._sizes(), element_dtype=self.dtype
        )
        return self._shaped(rows, self._kind.size)

    def gather(self, indices: TensorLike, name: str | None = None) -> Tensor:
        if self._eager() is not None:
            rows = [self.read(index) for index in indices]
            empty = [0, *(size or 0 for size in self._kind.shape or ())]
            return _array_ops.stack(rows) if rows else _array_ops.zeros(empty, self.dtype)
        places = _array_ops.cast(indices, dtypes.int32)
        gathered = raw_ops.TensorListGather(
            input_handle=self._as_list(),
            indices=places,
            element_shape=self._sizes(),
            element_dtype=self.dtype,
        )
        return self._shaped(gathered, places.shape[0])

    def concat(self, name: str | None = None) -> Tensor:
        if (items := self._eager()) is not None:
            return _array_ops.concat([self.read(index) for index in range(len(items))], 0)
        joined: Tensor = raw_ops.TensorListConcatV2(
            input_handle=self._as_list(),
            element_shape=self._sizes(),
            leading_dims=convert([], dtypes.int64),
            element_dtype=self.dtype,
        ).tensor
        shape = self._kind.shape
        return _array_ops.ensure_shape(joined, [None, *shape[1:]]) if shape else joined

    def unstack(self, value: TensorLike, name: str | None = None) -> TensorArray:
        rows = convert_to_tensor(value, self.dtype)
        return self.scatter(_array_ops.range(_array_ops.shape(rows)[0]), rows)

    def scatter(
        self, indices: TensorLike, value: TensorLike, name: str | None = None
    ) -> TensorArray:
        rows = convert_to_tensor(value, self.dtype)
        self._kind.admit(rows.shape[1:])
        if self._eager() is not None:
            for index, row in zip(indices, rows, strict=True):
                self.write(index, row)
            return self
        written = raw_ops.TensorListScatterIntoExistingList(
            input_handle=self._as_list(), tensor=rows, indices=indices
        )
        return _array_of(self._kind, written)

    def close(self, name: str | None = None) -> None:
        """Does nothing, as an array is freed like any other value."""


def _array_of(kind: Any, items: Tensor) -> TensorArray:
    array = object.__new__(TensorArray)
    array._kind, array._items = kind, items
    return array


def length_of(tensor: Tensor) -> Any:
    """The size of the first axis: a number if it is known."""
    if tensor.shape.rank == 0:
        raise TypeError("a scalar tensor has no length")
    return _array_ops.shape(tensor)[0] if tensor.shape[0] is None else tensor.shape[0]


def _over_rows(
    step: Callable[[Any, Any], tuple[Any, Any]],
    elems: Any,
    state: Any,
    kinds: Any,
    first: int,
    reverse: bool,
) -> Any:
    """Stacks the first of what `step(state, row)` gives. The second is the next state."""
    count = length_of(nest.flatten(elems)[0])

    def body(done: Any, now: Any, arrays: list[TensorArray]) -> Any:
        place = count - 1 - done if reverse else done
        result, after = step(now, nest.map_structure(lambda x: x[place], elems))
        return (
            done + 1,
            after,
            [
                array.write(place, item)
                for array, item in zip(arrays, nest.flatten(result), strict=True)
            ],
        )

    arrays = [TensorArray(getattr(kind, "dtype", kind), count) for kind in nest.flatten(kinds)]
    if first:
        arrays = [
            array.write(count - 1 if reverse else 0, item)
            for array, item in zip(arrays, nest.flatten(state), strict=True)
        ]
    _, _, arrays = while_loop(lambda done, *_: done < count, body, (first, state, arrays))
    return nest.pack_sequence_as(kinds, [array.stack() for array in arrays])


def scan(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    *,
    reverse: bool = False,
    name: str | None = None,
) -> Any:
    """Stacks each state of `state = fn(state, row)`. By default the first row starts it."""
    rows = _as_tensors(elems)
    if initializer is None:
        state = nest.map_structure(lambda x: x[-1 if reverse else 0], rows)
    else:
        state = nest.map_structure(convert, initializer)

    def step(now: Any, row: Any) -> tuple[Any, Any]:
        after = nest.pack_sequence_as(now, nest.flatten(fn(now, row)))
        return after, after

    return _over_rows(step, rows, state, state, int(initializer is None), reverse)


def map_fn(
    fn: Callable[[Any], Any],
    elems: Any,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    *,
    name: str | None = None,
    fn_output_signature: Any = None,
) -> Any:
    """Stacks `fn` of each row. `fn_output_signature` gives its dtypes if they are not the rows'."""
    rows = _as_tensors(elems)
    kinds = fn_output_signature or dtype or rows
    return _over_rows(lambda _, row: (fn(row), None), rows, None, kinds, 0, False)


def _as_tensors(elems: Any) -> Any:
    """A list of plain numbers is one tensor."""
    is_plain = isinstance(elems, list) and not any(hasattr(item, "shape") for item in elems)
    return convert(elems) if is_plain else nest.map_structure(convert, elems)
