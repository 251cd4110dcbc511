"""Variables."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

from tfkiln import _context, _native, errors, raw_ops
from tfkiln._operand import Operand
from tfkiln._runner import Runner
from tfkiln._shape import ShapeLike, TensorShape
from tfkiln._tensor import Operation, Tensor, TensorLike, convert, convert_to_tensor, expect_dtype
from tfkiln.dtypes import _BY_NUMBER, DType, DTypeLike

_BY_HANDLE: weakref.WeakValueDictionary[object, Variable] = weakref.WeakValueDictionary()


class IndexedSlices(NamedTuple):
    """Some rows of a tensor, for the `scatter` methods of a variable."""

    values: TensorLike
    indices: TensorLike


class Variable(Operand[Tensor]):
    """A tensor that keeps its value, and can be given another. Each read is a snapshot.

    The methods that write return the variable or, in a graph, a tensor that does the write.
    """

    # The serial number of the newest restore that has given it a value.
    _restored_by = 0

    def __init__(
        self,
        initial_value: TensorLike | Callable[[], TensorLike],
        trainable: bool | None = None,
        *,
        name: str | None = None,
        dtype: DTypeLike | None = None,
        shape: ShapeLike = None,
    ) -> None:
        """`shape` says what may be assigned. By default, only the initial value's shape may."""
        value = convert_to_tensor(
            initial_value() if callable(initial_value) else initial_value, dtype
        )
        try:
            native = _native.Variable(
                value._output,
                name or "Variable",
                trainable is None or bool(trainable),
                shape is not None,
                TensorShape(shape)._to_native(),
            )
        except errors.InvalidArgumentError as error:
            raise ValueError(error.message) from None
        self._adopt(native, value._owner)
        if _context.thread.trace:
            _context.thread.trace.creates_variables = True
        if isinstance(self._owner, _native.Graph):
            value.graph._variables.append(self)
            # Reading it anew for each run would grow the graph, and recompile it.
            self._fetched = self.read_value()

    def _adopt(self, native: _native.Variable, owner: _native.Environment) -> None:
        self._native = native
        self._owner = owner
        _BY_HANDLE[self._identity()] = self

    @staticmethod
    def _wrap(native: _native.Variable, owner: _native.Environment) -> Variable:
        variable = _BY_HANDLE.get(native.handle.identity)
        if variable is None:
            variable = object.__new__(Variable)
            variable._adopt(native, owner)
        return variable

    @staticmethod
    def _of_handles(handles: list[_native.Output]) -> tuple[Variable, ...]:
        """The variables that Python still has."""
        found = [_BY_HANDLE.get(handle.identity) for handle in handles]
        return tuple(variable for variable in found if variable is not None)

    def _identity(self) -> object:
        return self._native.handle.identity

    @property
    def name(self) -> str:
        return self._native.name

    @property
    def trainable(self) -> bool:
        return self._native.trainable

    @property
    def dtype(self) -> DType:
        return _BY_NUMBER[self._native.dtype]

    @property
    def shape(self) -> TensorShape:
        return TensorShape._from_native(self._native.shape)

    @property
    def device(self) -> str:
        return self._native.handle.device

    @property
    def handle(self) -> Tensor:
        """For the functions of `raw_ops` that take a resource."""
        return Tensor(self._native.handle, self._owner)

    @property
    def op(self) -> Operation:
        return self.handle.op

    @property
    def initializer(self) -> Operation | None:
        """In a graph, the op that gives it its initial value."""
        in_graph = isinstance(self._owner, _native.Graph)
        return Operation(self._native.initializer, self._owner) if in_graph else None

    def __tf_tensor__(self, dtype: DType | None = None, name: str | None = None) -> Tensor:
        return Tensor(self._native.read(), self._owner)

    def _as_graph_element(self) -> Tensor:
        return self._fetched

    def read_value(self) -> Tensor:
        return self.__tf_tensor__()

    value = read_value

    def eval(self, session: Runner | None = None) -> Any:
        """The value in `session`, or in the default one."""
        return self.handle.graph._run(self, None, session)

    def assign(self, value: TensorLike, *, name: str | None = None) -> Any:
        try:
            return self._after(self._native.assign(self._operand(value)), name)
        except errors.InvalidArgumentError as error:
            raise ValueError(error.message) from None

    def assign_add(self, delta: TensorLike, *, name: str | None = None) -> Any:
        return self._after(self._native.assign_add(self._operand(delta)), name)

    def assign_sub(self, delta: TensorLike, *, name: str | None = None) -> Any:
        return self._after(self._native.assign_sub(self._operand(delta)), name)

    def scatter_update(self, sparse_delta: IndexedSlices) -> Any:
        return self._scatter(raw_ops.ResourceScatterUpdate, "resource", *sparse_delta)

    def scatter_add(self, sparse_delta: IndexedSlices) -> Any:
        return self._scatter(raw_ops.ResourceScatterAdd, "resource", *sparse_delta)

    def scatter_sub(self, sparse_delta: IndexedSlices) -> Any:
        return self._scatter(raw_ops.ResourceScatterSub, "resource", *sparse_delta)

    def scatter_nd_update(self, indices: TensorLike, updates: TensorLike) -> Any:
        return self._scatter(raw_ops.ResourceScatterNdUpdate, "ref", updates, indices)

    def scatter_nd_add(self, indices: TensorLike, updates: TensorLike) -> Any:
        return self._scatter(raw_ops.ResourceScatterNdAdd, "ref", updates, indices)

    def scatter_nd_sub(self, indices: TensorLike, updates: TensorLike) -> Any:
        return self._scatter(raw_ops.ResourceScatterNdSub, "ref", updates, indices)

    def _operand(self, value: TensorLike) -> _native.Output:
        dtype = self.dtype
        return expect_dtype(convert(value, dtype, self._owner), dtype)._output

    def _scatter(
        self, op: Callable[..., Any], keyword: str, updates: TensorLike, indices: TensorLike
    ) -> Any:
        rows = Tensor(self._operand(updates), self._owner)
        write = op(**{keyword: self.handle}, indices=indices, updates=rows)
        return self if write is None else self._after(write._operation, None)

    def _after(self, write: _native.Operation, name: str | None) -> Any:
        if not isinstance(self._owner, _native.Graph):
            return self
        dtype: list[Any] = [("dtype", "Type", self._native.dtype)]
        handle = [self._native.handle]
        read = self._owner._build("ReadVariableOp", name or "", handle, dtype, [write])
        return Tensor(read.output(0), self._owner)

    def __iadd__(self, other: Any) -> Any:
        raise RuntimeError(
            "an operator such as += would not change the variable; use assign_add, assign_sub "
            "or assign"
        )

    __isub__ = __imul__ = __itruediv__ = __ipow__ = __iadd__

    def __reduce__(self) -> tuple[Any, ...]:
        name = self.name.removesuffix(":0")
        return _restore, (self.numpy(), self.trainable, name, self.dtype, self.shape)

    def __repr__(self) -> str:
        head = f"<tf.Variable '{self.name}' shape={self.shape} dtype={self.dtype.name}"
        if _context.is_symbolic(self._owner):
            return head + ">"
        return f"{head}, numpy={self._text(repr)}>"


def _restore(value: Any, trainable: bool, name: str, dtype: DType, shape: TensorShape) -> Variable:
    return Variable(value, trainable, name=name, dtype=dtype, shape=shape)
