"""TensorFlow 1's sessions."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tfkiln import _arrays, _native, _runner, dtypes, nest
from tfkiln._graph import get_default_graph
from tfkiln._operand import Operand
from tfkiln._tensor import Graph, Operation, Tensor


@dataclass(kw_only=True)
class ConfigProto:
    """A session's settings. Zero stands for a thread for each CPU, and for no timeout."""

    intra_op_parallelism_threads: int = 0
    operation_timeout_in_ms: int = 0
    allow_soft_placement: bool = False
    precision: str = "f32"


@dataclass(kw_only=True)
class RunOptions:
    timeout_in_ms: int = 0


class Session:
    """Runs parts of a graph, and holds the values of its variables.

    In a `with` block, it and its graph are the defaults, and it closes at the end.
    """

    def __init__(
        self, target: str = "", graph: Graph | None = None, config: ConfigProto | None = None
    ) -> None:
        if target:
            raise NotImplementedError("a session runs in this process, so `target` must be empty")
        self.graph = graph or get_default_graph()
        self._config = config or ConfigProto()
        self._native = _native.Session(
            self.graph,
            self._config.intra_op_parallelism_threads,
            self._config.allow_soft_placement,
            self._config.precision,
        )
        self._scopes = contextlib.ExitStack()
        self._closed = False

    @property
    def graph_def(self) -> Any:
        return self.graph.as_graph_def()

    def run(
        self,
        fetches: Any,
        feed_dict: Mapping[Any, Any] | None = None,
        options: RunOptions | None = None,
    ) -> Any:
        """Computes a structure of tensors, operations or their names. An operation gives None."""
        if self._closed:
            raise RuntimeError("the session is closed")
        try:
            wanted = [self.graph.as_graph_element(leaf) for leaf in nest.flatten(fetches)]
        except KeyError as error:
            raise ValueError(*error.args) from None
        feeds = [self._feed(key, value) for key, value in (feed_dict or {}).items()]
        tensors = [x.name for x in wanted if isinstance(x, Tensor)]
        targets = [x.name for x in wanted if isinstance(x, Operation)]
        timeout = (options and options.timeout_in_ms) or self._config.operation_timeout_in_ms
        values = iter(self._native.run(feeds, tensors, targets, timeout or None) if wanted else [])
        results = [
            _arrays.to_numpy(next(values)) if isinstance(x, Tensor) else None for x in wanted
        ]
        return nest.pack_sequence_as(fetches, results)

    def _feed(self, key: object, value: Any) -> tuple[str, _native.Value]:
        try:
            tensor = self.graph.as_graph_element(key)
        except (KeyError, ValueError) as error:
            raise TypeError(f"cannot feed {key!r}: {error.args[0]}") from None
        if not isinstance(tensor, Tensor):
            raise TypeError(f"cannot feed the operation '{tensor.name}'; feed '{tensor.name}:0'")
        if isinstance(value, Operand):
            raise TypeError(f"the value fed to '{tensor.name}' must be an array, not a tensor")
        dtype = tensor.dtype
        array = np.asarray(value, object if dtype is dtypes.string else dtype.as_numpy_dtype)
        if tensor.op.type == "Placeholder" and not tensor.shape.is_compatible_with(array.shape):
            raise ValueError(
                f"cannot feed a value of shape {array.shape} to '{tensor.name}', "
                f"which has the shape {tensor.shape}"
            )
        return tensor.name, _arrays.to_value(array, dtype)

    @contextlib.contextmanager
    def as_default(self) -> Iterator[Self]:
        """In a `with` block, `Tensor.eval` and `Operation.run` use this session."""
        with _runner.as_default(self):
            yield self

    def close(self) -> None:
        """Cancels the runs in progress, and frees the variables."""
        self._closed = True
        self._native.close()

    def __enter__(self) -> Self:
        self._scopes.enter_context(self.graph.as_default())
        return self._scopes.enter_context(self.as_default())

    def __exit__(self, *exception: object) -> None:
        self._scopes.close()
        self.close()
