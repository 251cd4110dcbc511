"""Python's operators and protocols, for tensors and variables alike."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from tfkiln import _arrays, _native, errors
from tfkiln._shape import TensorShape
from tfkiln.dtypes import DType

Binary = Callable[[_native.Output, _native.Output], _native.Output]


class _Tensor(Protocol):
    """What the operators need of `Tensor`, which is itself an `Operand`."""

    _output: _native.Output

    def _map(self, apply: Callable[[_native.Output], _native.Output]) -> Self: ...
    def _combine(self, apply: Binary, other: Any) -> Self: ...
    def _absolute(self) -> Self: ...
    def _masked(self, mask: Any) -> Self: ...
    def __getitem__(self, key: Any) -> Self: ...
    def __len__(self) -> int: ...


TensorT = TypeVar("TensorT", bound=_Tensor)


def _forward(apply: Binary) -> Callable[[Operand[TensorT], Any], TensorT]:
    return lambda x, y: x.__tf_tensor__()._combine(apply, y)


def _reflected(apply: Binary) -> Callable[[Operand[TensorT], Any], TensorT]:
    return _forward(lambda x, y: apply(y, x))


class Operand(Generic[TensorT]):
    """A tensor or a variable. `TensorT` is always `Tensor`, the class of the operators' results."""

    __slots__ = ("_owner",)
    _owner: _native.Environment

    # NumPy then leaves `array + tensor` to the tensor.
    __array_priority__ = 100

    def __tf_tensor__(self, dtype: DType | None = None, name: str | None = None) -> TensorT:
        raise NotImplementedError

    @property
    def dtype(self) -> DType:
        raise NotImplementedError

    @property
    def shape(self) -> TensorShape:
        raise NotImplementedError

    def _identity(self) -> object:
        raise NotImplementedError

    def _as_graph_element(self) -> TensorT:
        """The tensor that a session fetches or feeds in its place."""
        return self.__tf_tensor__()

    def get_shape(self) -> TensorShape:
        return self.shape

    def ref(self) -> Reference:
        """A stand-in that can be a key of a dictionary."""
        return Reference(self)

    # Operators

    __add__, __radd__ = _forward(_native.add), _reflected(_native.add)
    __sub__, __rsub__ = _forward(_native.subtract), _reflected(_native.subtract)
    __mul__, __rmul__ = _forward(_native.multiply), _reflected(_native.multiply)
    __truediv__, __rtruediv__ = _forward(_native.divide), _reflected(_native.divide)
    __floordiv__, __rfloordiv__ = _forward(_native.floor_divide), _reflected(_native.floor_divide)
    __mod__, __rmod__ = _forward(_native.modulo), _reflected(_native.modulo)
    __pow__, __rpow__ = _forward(_native.power), _reflected(_native.power)
    __matmul__, __rmatmul__ = _forward(_native.matmul), _reflected(_native.matmul)
    __and__, __rand__ = _forward(_native.and_), _reflected(_native.and_)
    __or__, __ror__ = _forward(_native.or_), _reflected(_native.or_)
    __xor__, __rxor__ = _forward(_native.xor), _reflected(_native.xor)
    __lt__, __le__ = _forward(_native.less), _forward(_native.less_equal)
    __gt__, __ge__ = _forward(_native.greater), _forward(_native.greater_equal)

    def __neg__(self) -> TensorT:
        return self.__tf_tensor__()._map(_native.negate)

    def __invert__(self) -> TensorT:
        return self.__tf_tensor__()._map(_native.invert)

    def __abs__(self) -> TensorT:
        return self.__tf_tensor__()._absolute()

    # What is part of a graph has an identity instead, so that it can be a key of `feed_dict`.

    def __eq__(self, other: Any) -> Any:
        if other is None or isinstance(self._owner, _native.Graph):
            return isinstance(other, Operand) and self._identity() == other._identity()
        return self.__tf_tensor__()._combine(_native.equal, other)

    def __ne__(self, other: Any) -> Any:
        if other is None or isinstance(self._owner, _native.Graph):
            return not self.__eq__(other)
        return self.__tf_tensor__()._combine(_native.not_equal, other)

    def __hash__(self) -> int:
        if not isinstance(self._owner, _native.Graph):
            raise TypeError(f"a {type(self).__name__} is unhashable; use its ref() as the key")
        return hash(self._identity())

    # Indexing

    def __getitem__(self, key: Any) -> TensorT:
        if _is_mask(key):
            return self.__tf_tensor__()._masked(key)
        subscripts = [_subscript(item) for item in (key if isinstance(key, tuple) else [key])]
        return self.__tf_tensor__()._map(lambda x: _native.slice(x, subscripts))

    def __iter__(self) -> Iterator[TensorT]:
        tensor = self.__tf_tensor__()
        return (tensor[i] for i in range(len(tensor)))

    # Values

    def _value(
        self, error: type[Exception] = errors.OperatorNotAllowedInGraphError
    ) -> _native.Value:
        output = self.__tf_tensor__()._output
        if not output.has_value:
            raise error(
                f"the tensor '{output.name}' is part of a trace or a graph, so Python cannot have "
                "its value. AutoGraph converts `if`, `while` and `for` only in functions whose "
                "source it can read; elsewhere, use tf.cond and tf.while_loop."
            )
        # Only then can there be a wait, for Ctrl-C to stop.
        return output.value(getattr(self._owner, "_is_async", False))

    def numpy(self) -> Any:
        """A copy of the value: an array, or a NumPy scalar or bytes if the rank is 0."""
        return _arrays.to_numpy(self._value(errors._NoValueError))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(_arrays.from_value(self._value(), writable=False), dtype, copy=copy)

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if stream is not None:
            raise ValueError("the memory is the host's, so `stream` must be None")
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            raise BufferError(f"a tensor can be exported only to the CPU, not to {dl_device}")
        return self._value().capsule(max_version is not None and max_version[0] >= 1, bool(copy))

    def __dlpack_device__(self) -> tuple[int, int]:
        return 1, 0

    def __bool__(self) -> bool:
        return bool(self.__array__())

    def __int__(self) -> int:
        return int(self.__array__().item())

    def __float__(self) -> float:
        return float(self.__array__().item())

    def __complex__(self) -> complex:
        return complex(self.__array__().item())

    def __index__(self) -> int:
        return operator.index(self.__array__())

    def _text(self, show: Callable[[Any], str]) -> str:
        """The value, as TensorFlow prints it."""
        value = self.numpy()
        text = show(value.item() if show is repr and isinstance(value, np.generic) else value)
        return "\n" + text if "\n" in text else text


class Reference:
    """Compares and hashes a tensor or a variable by identity."""

    def __init__(self, target: Operand[Any]) -> None:
        self._target = target

    def deref(self) -> Any:
        return self._target

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reference) and self._target is other._target

    def __hash__(self) -> int:
        return id(self._target)


def _is_mask(key: Any) -> bool:
    return isinstance(key, Operand | np.ndarray) and key.dtype == "bool"


def _subscript(item: Any) -> object:
    if item is None or item is Ellipsis:
        return item
    if isinstance(item, slice):
        bounds = item.start, item.stop, item.step
        return tuple(None if bound is None else _position(bound) for bound in bounds)
    return _position(item)


def _position(item: Any) -> object:
    if isinstance(item, Operand):
        tensor = item.__tf_tensor__()
        is_scalar = not tensor._output.has_value or tensor.ndim == 0
        if tensor.dtype.name in ("int32", "int64") and is_scalar:
            return tensor._output
    elif isinstance(item, int | np.integer) and not isinstance(item, bool):
        # Python's own slices may reach beyond 64 bits.
        return max(-(2**62), min(int(item), 2**62))
    raise TypeError(
        f"an index is an integer, a slice, ..., None or an integer scalar, not {item!r}; "
        "tf.gather takes several indices"
    )
