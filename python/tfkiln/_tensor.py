"""Tensors, the operations and graphs that they belong to, and the conversion of values to them.

The three classes share a module because each has public methods that return the others.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterable
from typing import Any, Self, TypeAlias

import numpy as np

from tfkiln import _arrays, _context, _mask, _native, _runner, dtypes, errors
from tfkiln._graph_def import GraphDef
from tfkiln._operand import Binary, Operand
from tfkiln._runner import Runner
from tfkiln._shape import ShapeLike, TensorShape
from tfkiln.dtypes import _BY_NUMBER, DType, DTypeLike, as_dtype

# A tensor, a variable, an array, a number, a string, or nested lists of those.
TensorLike: TypeAlias = Any


class Tensor(Operand["Tensor"]):
    """An immutable array. In a trace or a graph, it stands for one that is yet to be computed."""

    __slots__ = ("__weakref__", "_output")

    def __init__(self, output: _native.Output, owner: _native.Environment) -> None:
        self._output = output
        self._owner = owner

    def __tf_tensor__(self, dtype: DType | None = None, name: str | None = None) -> Tensor:
        return self

    @property
    def dtype(self) -> DType:
        return _BY_NUMBER[self._output.dtype]

    @property
    def shape(self) -> TensorShape:
        return TensorShape._from_native(self._output.shape)

    @property
    def ndim(self) -> int | None:
        return self.shape.rank

    @property
    def device(self) -> str:
        return self._output.device

    @property
    def name(self) -> str:
        return self._symbolic("name").name

    @property
    def op(self) -> Operation:
        return Operation(self._symbolic("op").operation, self._owner)

    @property
    def graph(self) -> Graph:
        return self.op.graph

    def eval(self, feed_dict: Any = None, session: Runner | None = None) -> Any:
        """Computes a graph's tensor in `session`, or in the default one."""
        return self.graph._run(self, feed_dict, session)

    def set_shape(self, shape: ShapeLike) -> None:
        """Tells a trace more about its shape. Each run checks that."""
        if not self.shape.is_compatible_with(shape):
            raise ValueError(f"the shape {self.shape} is not compatible with {shape}")
        if not self._output.has_value:
            wanted: list[Any] = [("shape", "Shape", TensorShape(shape)._to_native())]
            self._output = self._owner._build("EnsureShape", "", [self._output], wanted, ()).output(
                0
            )

    def _symbolic(self, attribute: str) -> _native.Output:
        if self._output.has_value:
            raise AttributeError(f"an eager tensor has no {attribute}")
        return self._output

    def _identity(self) -> object:
        return self._output.identity

    def _map(self, apply: Callable[[_native.Output], _native.Output]) -> Tensor:
        try:
            return Tensor(apply(self._output), self._owner)
        except errors.InvalidArgumentError as error:
            raise build_error(error, self._owner) from None

    def _combine(self, apply: Binary, other: TensorLike) -> Tensor:
        if type(other) is not Tensor:
            other = convert(other, self.dtype, self._owner)
        try:
            return Tensor(apply(self._output, other._output), self._owner)
        except errors.InvalidArgumentError as error:
            raise build_error(error, self._owner, self.dtype is not other.dtype) from None

    def _absolute(self, name: str | None = None) -> Tensor:
        op = "Abs"
        attributes: list[tuple[str, str, object]] = []
        if self.dtype.is_complex:
            op = "ComplexAbs"
            attributes = [("Tout", "Type", self.dtype.real_dtype.as_datatype_enum)]
        return self._map(
            lambda x: self._owner._build(op, name or "", [x], attributes, ()).output(0)
        )

    def _masked(self, mask: TensorLike, axis: int = 0, name: str | None = None) -> Tensor:
        flags = convert(mask, None, self._owner)._output
        return self._map(lambda x: _mask.select(self._owner, x, flags, axis, name or ""))

    def __len__(self) -> int:
        shape = self.shape
        if shape.rank == 0:
            raise TypeError("a scalar tensor has no length")
        if shape[0] is None:
            raise errors.OperatorNotAllowedInGraphError(
                f"the length of '{self.name}' is unknown until it is computed; use tf.shape(x)[0]"
            )
        return int(shape[0])

    def __reduce__(self) -> tuple[Any, ...]:
        return constant, (self.numpy(), self.dtype)

    def __copy__(self) -> Tensor:
        return self

    def _printed(self, show: Callable[[Any], str]) -> str:
        is_handle = self.dtype in (dtypes.resource, dtypes.variant)
        return f"<{self.dtype.name}>" if is_handle else self._text(show)

    def __str__(self) -> str:
        kind = f"shape={self.shape}, dtype={self.dtype.name}"
        if self._output.has_value:
            return f"tf.Tensor({self._printed(str)}, {kind})"
        return f'Tensor("{self.name}", {kind})'

    def __repr__(self) -> str:
        shape, dtype = self.shape, self.dtype.name
        if self._output.has_value:
            return f"<tf.Tensor: shape={shape}, dtype={dtype}, numpy={self._printed(repr)}>"
        return f"<tf.Tensor '{self.name}' shape={shape} dtype={dtype}>"

    def __format__(self, specification: str) -> str:
        return format(self.numpy() if self._output.has_value else str(self), specification)


class Operation:
    """A node of a graph or of a trace."""

    def __init__(self, operation: _native.Operation, owner: _native.Environment) -> None:
        self._operation = operation
        self._owner = owner

    @property
    def name(self) -> str:
        return self._operation.name

    @property
    def type(self) -> str:
        return self._operation.type

    @property
    def outputs(self) -> list[Tensor]:
        count = self._operation.num_outputs
        return [Tensor(self._operation.output(i), self._owner) for i in range(count)]

    def values(self) -> tuple[Tensor, ...]:
        return tuple(self.outputs)

    @property
    def graph(self) -> Graph:
        if not isinstance(self._owner, Graph):
            raise AttributeError(f"'{self.name}' is part of a trace, not of a graph")
        return self._owner

    def run(self, feed_dict: Any = None, session: Runner | None = None) -> None:
        """Runs it in `session`, or in the default one."""
        self.graph._run(self, feed_dict, session)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Operation) and hash(self) == hash(other)

    def __hash__(self) -> int:
        return self._operation.identity

    def __repr__(self) -> str:
        return f"<tf.Operation '{self.name}' type={self.type}>"


class Graph(_native.Graph):
    """A place where ops become nodes, for a `compat.v1.Session` to run later."""

    def __init__(self) -> None:
        super().__init__()
        self.seed: int | None = None
        self._items: dict[str, list[Any]] = {}
        self._imported: list[Operation] = []
        # The name scopes that are taken, and the variables of `get_variable` by name.
        self._scopes: set[str] = set()
        self._shared: dict[str, Any] = {}

    def add_to_collection(self, name: str, value: Any) -> None:
        self.get_collection_ref(name).append(value)

    def get_collection_ref(self, name: str) -> list[Any]:
        return self._items.setdefault(name, [])

    def get_collection(self, name: str, scope: str | None = None) -> list[Any]:
        """With `scope`, only the items whose names start with that regular expression."""
        items = self._items.get(name, [])
        return [x for x in items if scope is None or re.match(scope, getattr(x, "name", "\0"))]

    def get_all_collection_keys(self) -> list[str]:
        return list(self._items)

    def as_default(self) -> contextlib.AbstractContextManager[Self]:
        """In a `with` block, this thread's ops join the graph."""
        return _context.entered(self)

    def as_graph_def(self) -> GraphDef:
        return GraphDef.FromString(self._serialize())

    def get_operations(self) -> list[Operation]:
        return [Operation(operation, self) for operation in self._operations()]

    def get_operation_by_name(self, name: str) -> Operation:
        if ":" in name:
            raise ValueError(f"'{name}' names a tensor; an operation's name has no colon")
        try:
            return Operation(self._operation(name), self)
        except errors.NotFoundError as error:
            raise KeyError(error.message) from None

    def get_tensor_by_name(self, name: str) -> Tensor:
        node, _, index = name.partition(":")
        if not index.isdecimal():
            raise ValueError(f"'{name}' does not name a tensor, as '{node}:0' would")
        outputs = self.get_operation_by_name(node).outputs
        if int(index) >= len(outputs):
            raise KeyError(f"the operation '{node}' has no output {index}")
        return outputs[int(index)]

    def as_graph_element(self, obj: object) -> Tensor | Operation:
        """The tensor or the operation that `obj` is, or names."""
        if isinstance(obj, str):
            return self.get_tensor_by_name(obj) if ":" in obj else self.get_operation_by_name(obj)
        if not isinstance(obj, Operand | Operation):
            raise TypeError(f"expected a tensor, an operation or a name, but got {obj!r}")
        if obj._owner is not self:
            raise ValueError(f"{obj!r} is not part of this graph")
        return obj if isinstance(obj, Operation) else obj._as_graph_element()

    def _run(self, fetch: object, feed_dict: Any, session: Runner | None) -> Any:
        return _runner.given_or_default(session).run(fetch, feed_dict)


def build_error(
    error: errors.OpError, owner: _native.Environment, dtypes_differ: bool = False
) -> Exception:
    """What TensorFlow raises for a refused op, which depends on whether it was to run."""
    if not _context.is_symbolic(owner):
        return error
    return (TypeError if dtypes_differ else ValueError)(error.message)


def first_operand(values: Iterable[Any]) -> Any:
    """The first tensor or variable in nested lists, or None."""
    for value in values:
        if isinstance(value, Operand):
            return value
        if isinstance(value, _arrays.SEQUENCES) and _holds_operand(value):
            return first_operand(value)
    return None


def _holds_operand(value: object) -> bool:
    return any(issubclass(kind, Operand) for kind in _arrays.leaf_types(value))


def convert(
    value: TensorLike,
    dtype: DType | None = None,
    owner: _native.Environment | None = None,
    hint: DType | None = None,
    name: str = "",
) -> Tensor:
    """As `convert_to_tensor`, but a tensor of another dtype is left for its op to refuse."""
    kind = type(value)
    if kind is np.ndarray:
        pass
    elif isinstance(value, Operand):
        tensor: Tensor = value.__tf_tensor__()
        return tensor
    elif isinstance(value, _arrays.SEQUENCES) and _holds_operand(value):
        return _pack(value, dtype, name)
    elif dtype and dtype in _EXACT.get(kind, ()) and not name and abs(value) < 2**31:
        owner = owner or _context.environment()
        return Tensor(owner._number(value, dtype.as_datatype_enum), owner)
    owner = owner or _context.environment()
    return Tensor(owner._constant(_arrays.to_value(value, dtype, hint), name), owner)


# The dtypes that a Python number becomes without the help of NumPy.
_EXACT: dict[type, set[DType]] = {
    float: {dtypes.float32, dtypes.float64},
    int: {dtypes.float32, dtypes.float64, dtypes.int32, dtypes.int64},
}


def _pack(values: Iterable[Any], dtype: DType | None, name: str) -> Tensor:
    leader = first_operand(values)
    owner = leader._owner
    parts = [convert(value, dtype or leader.dtype, owner) for value in values]
    if len({part.dtype for part in parts}) > 1:
        raise TypeError("cannot convert a list of tensors of different dtypes to one tensor")
    built = owner._build("Pack", name, [[part._output for part in parts]], [], ())
    return Tensor(built.output(0), owner)


def convert_to_tensor(
    value: TensorLike,
    dtype: DTypeLike | None = None,
    dtype_hint: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """A tensor as it is, a snapshot of a variable, or a copy of any other value."""
    wanted = None if dtype is None else as_dtype(dtype)
    hint = None if dtype_hint is None else as_dtype(dtype_hint)
    return expect_dtype(convert(value, wanted, None, hint, name or ""), wanted)


def expect_dtype(tensor: Tensor, dtype: DType | None) -> Tensor:
    if dtype is not None and tensor.dtype is not dtype:
        raise ValueError(
            f"expected a tensor of dtype {dtype.name}, but got {tensor.dtype.name}; use tf.cast"
        )
    return tensor


def constant(
    value: TensorLike,
    dtype: DTypeLike | None = None,
    shape: ShapeLike = None,
    name: str | None = None,
) -> Tensor:
    """A tensor with a copy of `value`, which is reshaped or, if single, repeated to `shape`."""
    wanted = None if dtype is None else as_dtype(dtype)
    if isinstance(value, Operand) and wanted not in (None, value.dtype):
        raise TypeError(f"expected a tensor of dtype {wanted!r}, but got {value!r}")
    if shape is not None:
        array = _arrays.from_value(_arrays.to_value(value, wanted), writable=False)
        sizes = TensorShape(shape)
        if array.size not in (1, sizes.num_elements()):
            raise TypeError(f"cannot give {array.size} elements the shape {sizes}")
        value = np.resize(array, sizes.as_list())
    return convert(value, wanted, name=name or "")


def is_tensor(x: object) -> bool:
    """Whether `x` is a tensor or a variable."""
    return isinstance(x, Operand)
