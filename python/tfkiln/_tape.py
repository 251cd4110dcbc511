"""Automatic differentiation."""

from __future__ import annotations

import contextlib
import enum
from collections.abc import Iterator
from typing import Any, Self

from tfkiln import _context, _native, _slices, errors, nest, raw_ops
from tfkiln._tensor import Tensor, convert
from tfkiln._variable import Variable


class UnconnectedGradients(enum.StrEnum):
    """The gradient for a source that the target does not depend on."""

    NONE = "none"
    ZERO = "zero"


def handle_of(value: object) -> _native.Output:
    if isinstance(value, Variable):
        return value._native.handle
    if isinstance(value, Tensor):
        return value._output
    raise ValueError(f"expected a tensor or a variable, but got {value!r}")


class GradientTape:
    """Records the ops that a `with` block applies to watched tensors, to differentiate them.

    Trainable variables are watched when they are read. Unless the tape is persistent, it gives
    one set of gradients.
    """

    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self._options = persistent, watch_accessed_variables
        self._tape: _native.Tape | None = None
        self._recording = False

    def __enter__(self) -> Self:
        if self._recording:
            raise ValueError("the tape is recording already")
        if isinstance(_context.environment(), _native.Graph):
            raise NotImplementedError(
                "a tape records eager code and tf.function; in a Graph, use tf.gradients"
            )
        if self._tape is None:
            self._tape = _native.Tape(*self._options)
        else:
            self._tape.resume()
        self._recording = True
        return self

    def __exit__(self, *exception: object) -> None:
        if self._recording:
            self._started().pause()
            self._recording = False

    def _started(self) -> _native.Tape:
        if self._tape is None:
            raise RuntimeError(
                "the tape holds no record: use it in a `with` block, and pass persistent=True "
                "to take more than one set of gradients"
            )
        return self._tape

    @contextlib.contextmanager
    def stop_recording(self) -> Iterator[None]:
        """Leaves the ops of a `with` block off the tape."""
        if not self._recording:
            raise ValueError("the tape is not recording")
        self.__exit__()
        try:
            yield
        finally:
            self.__enter__()

    def reset(self) -> None:
        """Forgets what has been recorded and watched."""
        with self.stop_recording():
            self._tape = None

    def watch(self, tensor: Any) -> None:
        """Watches a tensor, a variable, or a structure of them."""
        for leaf in nest.flatten(tensor):
            self._started().watch(handle_of(leaf))

    def watched_variables(self) -> tuple[Variable, ...]:
        if self._tape is None:
            return self._watched
        return Variable._of_handles(self._tape.watched_variables())

    _watched: tuple[Variable, ...] = ()

    def _target(self, leaf: Any) -> Tensor:
        """A variable is read on the tape."""
        if self._recording or not isinstance(leaf, Variable):
            return convert(leaf)
        with self:
            return leaf.read_value()

    def gradient(
        self,
        target: Any,
        sources: Any,
        output_gradients: Any = None,
        unconnected_gradients: str = "none",
    ) -> Any:
        """The gradients of the sum of `target`, in the structure of `sources`.

        One that `target` does not depend on is None, or zeros for `unconnected_gradients="zero"`.
        """
        self._started()
        targets = [self._target(leaf) for leaf in nest.flatten(target)]
        weights = [None] * len(targets) if output_gradients is None else output_gradients
        seeds = [
            None if weight is None else convert(weight, tensor.dtype, tensor._owner)._output
            for weight, tensor in zip(nest.flatten(weights), targets, strict=True)
        ]
        leaves = nest.flatten(sources)
        handles = [handle_of(leaf) for leaf in leaves]
        zeros = UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
        try:
            found = self._spend().gradient([tensor._output for tensor in targets], seeds, handles)
        except errors.UnimplementedError as error:
            raise errors._NoGradientError(None, None, error.message) from None

        def result(gradient: _native.Gradient | None, source: Any) -> Any:
            if gradient is not None:
                return _slices.from_native(gradient, source)
            return raw_ops.ZerosLike(x=source) if zeros else None

        return nest.pack_sequence_as(sources, map(result, found, leaves))

    def _spend(self) -> _native.Tape:
        tape = self._started()
        if not self._options[0]:
            self.__exit__()
            self._watched, self._tape = self.watched_variables(), None
        return tape

    def jacobian(
        self,
        target: Any,
        sources: Any,
        unconnected_gradients: str = "none",
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        """The derivative of each element of `target` by each element of each source."""
        y, leaves = self._target(target), nest.flatten(sources)
        zeros = UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
        found = self._spend().jacobian(y._output, [handle_of(leaf) for leaf in leaves])

        def result(block: _native.Output | None, source: Any) -> Tensor | None:
            if block is not None:
                return Tensor(block, source._owner)
            return _zeros(source, raw_ops.Shape(input=y), 0) if zeros else None

        return nest.pack_sequence_as(sources, map(result, found, leaves))

    def batch_jacobian(
        self,
        target: Any,
        source: Any,
        unconnected_gradients: str = "none",
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Tensor:
        """The Jacobian of each row of `target` by the same row of `source`."""
        y = self._target(target)
        try:
            found = self._spend().batch_jacobian(y._output, handle_of(source))
        except errors.InvalidArgumentError as error:
            raise ValueError(error.message) from None
        if found is None:
            return _zeros(source, raw_ops.Shape(input=y), 1)
        return Tensor(found, y._owner)


def _zeros(source: Any, leading: Tensor, first_axis: int) -> Tensor:
    sizes = raw_ops.ConcatV2(values=[leading, raw_ops.Shape(input=source)[first_axis:]], axis=0)
    return raw_ops.Fill(dims=sizes, value=convert(0, source.dtype, source._owner))
