"""Branches and loops that depend on tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfkiln import _context, _native, dtypes, errors, nest
from tfkiln._composite import Composite, contract, expand
from tfkiln._concrete import TENSOR, assemble, fill, take_apart
from tfkiln._shape import TensorShape
from tfkiln._tensor import Operation, Tensor, TensorLike, convert


def _anchored(structure: Any, owner: _native.Environment) -> Any:
    """In a graph, a tensor stands for each operation, so that fetching it runs that."""
    if not isinstance(owner, _native.Graph):
        return structure
    return nest.map_structure(lambda x: True if isinstance(x, Operation) else x, structure)


def cond(
    pred: TensorLike,
    true_fn: Callable[[], Any],
    false_fn: Callable[[], Any],
    name: str | None = None,
) -> Any:
    """Calls one of two functions. In a trace, they must return the same structure and dtypes."""
    if _context.executing_eagerly() or isinstance(pred, bool):
        return true_fn() if pred else false_fn()
    owner = _context.environment()
    layouts = []

    def record(branch: Callable[[], Any]) -> list[_native.Output]:
        layout, outputs = take_apart(_anchored(branch(), owner), owner)
        layouts.append(layout)
        if [x is TENSOR for x in nest.flatten(layout)] != [
            x is TENSOR for x in nest.flatten(layouts[0])
        ]:
            raise TypeError("the branches of tf.cond must return tensors in the same places")
        nest.assert_same_structure(layouts[0], layout, check_types=False)
        return outputs

    try:
        with _context.in_part():
            results = _native.cond(
                convert(pred)._output, lambda: record(true_fn), lambda: record(false_fn)
            )
    except errors.InvalidArgumentError as error:
        raise TypeError(error.message) from error
    return assemble(layouts[0], results, owner)


def while_loop(
    cond: Callable[..., TensorLike],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    *,
    maximum_iterations: TensorLike = None,
    name: str | None = None,
) -> Any:
    """Replaces `loop_vars` by `body(*loop_vars)` while `cond(*loop_vars)` holds.

    In a trace, each must keep its dtype, and its shape unless `shape_invariants` allows others.
    """
    if maximum_iterations is not None:
        limit = convert(maximum_iterations)
        _, results = while_loop(
            lambda i, rest: (i < limit) & cond(*rest),
            lambda i, rest: [i + 1, _step(body, rest)],
            [convert(0, limit.dtype), loop_vars],
            None if shape_invariants is None else [TensorShape([]), shape_invariants],
        )
        return results
    if _context.executing_eagerly():
        while cond(*loop_vars):
            loop_vars = _step(body, loop_vars)
        return loop_vars

    owner = _context.environment()
    layout, initial = take_apart(loop_vars, owner)

    def test(values: list[_native.Output]) -> _native.Output:
        return convert(cond(*assemble(layout, values, owner)), dtypes.bool, owner)._output

    def step(values: list[_native.Output]) -> list[_native.Output]:
        before = fill(layout, [Tensor(value, owner) for value in values])
        after = expand(_step(body, contract(before)))
        pairs = zip(nest.flatten(before), nest.flatten(after), strict=True)
        return [convert(new, old.dtype)._output for old, new in pairs if isinstance(old, Tensor)]

    shapes = []
    if shape_invariants is not None:
        for invariant, value in zip(
            nest.flatten(shape_invariants), nest.flatten(loop_vars), strict=True
        ):
            if isinstance(value, Composite):
                shapes += [part.shape for part in take_apart(value, owner)[1]]
            elif value is not None:
                shapes.append(TensorShape(getattr(invariant, "shape", invariant))._to_native())
    try:
        with _context.in_part():
            return assemble(layout, _native.while_loop(test, step, initial, shapes), owner)
    except errors.InvalidArgumentError as error:
        raise ValueError(error.message) from error


def _step(body: Callable[..., Any], values: Any) -> Any:
    results = body(*values)
    if len(values) == 1 and not isinstance(results, list | tuple):
        results = [results]
    nest.assert_same_structure(values, results, check_types=False)
    return nest.pack_sequence_as(values, nest.flatten(results))
