"""Functions that say what their gradients are."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from tfkiln import _context, _native, nest
from tfkiln._operand import Operand
from tfkiln._tape import handle_of
from tfkiln._tensor import Tensor, convert
from tfkiln._variable import Variable


def custom_gradient(f: Callable[..., Any]) -> Callable[..., Any]:
    """For a function that returns its result, and a function that gives its inputs' gradients.

    That takes the results' gradients. If `f` reads trainable variables, it must also take the
    keyword `variables`, and return the inputs' gradients and then a list of theirs.
    """

    @functools.wraps(f)
    def decorated(*args: Any, **kwargs: Any) -> Any:
        outer, reads = _context.thread.reads, list[Variable]()
        given = nest.map_structure(lambda x: convert(x) if isinstance(x, Operand) else x, args)
        _context.thread.reads = reads
        try:
            result, backward = f(*given, **kwargs)
        finally:
            _context.thread.reads = outer
            if outer is not None:
                outer += reads
        variables = list({id(v): v for v in reads if v.trainable}.values())
        parameters = inspect.getfullargspec(backward)
        if variables and not (
            parameters.varkw or "variables" in parameters.args + parameters.kwonlyargs
        ):
            raise TypeError("the function reads variables, so its gradient must take `variables`")
        leaves = nest.flatten(given)
        # A method's `self` has no gradient.
        if leaves and not isinstance(leaves[0], Operand | float | int | np.ndarray):
            leaves = leaves[1:]
        results = [convert(leaf) for leaf in nest.flatten(result)]
        owner = results[0]._owner

        def gradients(upstream: list[_native.Output]) -> list[_native.Output | None]:
            tensors = [Tensor(output, owner) for output in upstream]
            found, more = (
                backward(*tensors, variables=variables) if variables else (backward(*tensors), [])
            )
            found = nest.flatten(found)
            if len(found) != len(leaves) or len(more) != len(variables):
                raise ValueError(
                    f"the gradient of {decorated.__name__} must give {len(leaves)} gradients for "
                    f"its inputs and {len(variables)} for its variables"
                )
            return [
                None if gradient is None else convert(gradient, source.dtype, owner)._output
                for gradient, source in zip([*found, *more], leaves + variables, strict=True)
                if isinstance(source, Operand)
            ]

        sources = [handle_of(x) for x in leaves + variables if isinstance(x, Operand)]
        with _context.in_part():
            copies = _native.with_gradient([x._output for x in results], sources, gradients)
        return nest.pack_sequence_as(result, [Tensor(copy, owner) for copy in copies])

    return decorated
