"""Variables."""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Callable, Iterable
from typing import Any

from tfkiln import _context, _native, errors, raw_ops
from tfkiln._operand import Operand
from tfkiln._runner import Runner
from tfkiln._shape import ShapeLike, TensorShape

# Pickles of version 0.1.0 look for it in this module.
from tfkiln._slices import IndexedSlices as IndexedSlices
from tfkiln._tensor import Operation, Tensor, TensorLike, convert, convert_to_tensor, expect_dtype
from tfkiln.dtypes import _BY_NUMBER, DType, DTypeLike

_BY_HANDLE: weakref.WeakValueDictionary[object, Variable] = weakref.WeakValueDictionary()


class _Slice(Tensor):
    """A slice of a variable, which can be assigned."""

    __slots__ = ("_key", "_variable")
    _key: Any
    _variable: Variable

    def assign(self, value: TensorLike, name: str | None = None) -> Any:
        variable = self._variable
        whole = variable.read_value()
        places = raw_ops.Range(start=0, limit=raw_ops.Size(input=whole), delta=1)
        chosen = raw_ops.Reshape(tensor=places, shape=raw_ops.Shape(input=whole))[self._key]
        given = Tensor(variable._operand(value), self._owner)
        if not given.shape.is_compatible_with(self.shape):
            raise errors.UnimplementedError(
                None, None, f"a slice of shape {self.shape} cannot take a value of {given.shape}"
            )
        changed = raw_ops.TensorScatterUpdate(
            tensor=raw_ops.Reshape(tensor=whole, shape=[-1]),
            indices=raw_ops.Reshape(tensor=chosen, shape=[-1, 1]),
            updates=raw_ops.Reshape(tensor=given, shape=[-1]),
        )
        return variable.assign(
            raw_ops.Reshape(tensor=changed, shape=raw_ops.Shape(input=whole)), name=name
        )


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
        collections: Iterable[str] | None = None,
    ) -> None:
        """`shape` says what may be assigned. By default, only the initial value's shape may."""
        in_graph = isinstance(_context.environment(), _native.Graph)
        with _context.init_scope() if in_graph else contextlib.nullcontext():
            value = convert_to_tensor(
                initial_value() if callable(initial_value) else initial_value, dtype
            )
        label = _context.thread.prefix + (name or "Variable")
        try:
            with _context.init_scope(), _context.scoped("", ()):
                native = _native.Variable(
                    value._output,
                    label,
                    trainable is None or bool(trainable),
                    shape is not None,
                    TensorShape(shape)._to_native(),
                )
                self._adopt(native, value._owner)
        except errors.InvalidArgumentError as error:
            raise ValueError(error.message) from None
        if _context.thread.trace:
            _context.thread.trace.creates_variables = True
        if isinstance(self._owner, _native.Graph):
            keys = ["variables"] if collections is None else list(collections)
            for key in dict.fromkeys(keys + ["trainable_variables"] * self.trainable):
                self.handle.graph.add_to_collection(key, self)

    def _adopt(self, native: _native.Variable, owner: _native.Environment) -> None:
        self._native = native
        self._owner = owner
        _BY_HANDLE[self._identity()] = self
        if isinstance(owner, _native.Graph):
            # Reading it anew for each run would grow the graph, and recompile it.
            self._fetched = self.read_value()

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
        op = self._native.initializer if isinstance(self._owner, _native.Graph) else None
        return None if op is None else Operation(op, self._owner)

    def __tf_tensor__(self, dtype: DType | None = None, name: str | None = None) -> Tensor:
        if _context.thread.reads is not None:
            _context.thread.reads.append(self)
        return Tensor(self._native.read(), self._owner)

    def __getitem__(self, key: Any) -> Any:
        part = _Slice(super().__getitem__(key)._output, self._owner)
        part._key, part._variable = key, self
        return part

    def sparse_read(self, indices: TensorLike, name: str | None = None) -> Tensor:
        return raw_ops.GatherV2(params=self, indices=indices, axis=0, name=name)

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
        return self._scatter(
            raw_ops.ResourceScatterUpdate, "resource", sparse_delta.values, sparse_delta.indices
        )

    def scatter_add(self, sparse_delta: IndexedSlices) -> Any:
        return self._scatter(
            raw_ops.ResourceScatterAdd, "resource", sparse_delta.values, sparse_delta.indices
        )

    def scatter_sub(self, sparse_delta: IndexedSlices) -> Any:
        return self._scatter(
            raw_ops.ResourceScatterSub, "resource", sparse_delta.values, sparse_delta.indices
        )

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
        if write.num_outputs:
            return Tensor(write.output(0), self._owner)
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
