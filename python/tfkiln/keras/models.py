"""Models from `.keras` and HDF5 files."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from tfkiln import _array_ops, _context, _native, nest
from tfkiln._module import Module
from tfkiln._shape import TensorSpec
from tfkiln._tensor import Tensor, convert
from tfkiln._variable import Variable

__all__ = ["LoadedModel", "load_model"]


class LoadedModel(Module):
    """It can be called, also in a function or under a tape, but it has no `fit` and no layers."""

    def __init__(self, path: str) -> None:
        super().__init__()
        self._session = _context.session()
        self._model = _native.KerasModel(self._session, path)
        self._name = self._model.name()
        self.input_names = [spec.name for spec in self._model.inputs()]
        self.output_names = [spec.name for spec in self._model.outputs()]
        self.weights = [Variable._wrap(each, self._session) for each in self._model.variables()]

    @property
    def inputs(self) -> list[TensorSpec]:
        return [TensorSpec._from_native(spec) for spec in self._model.inputs()]

    @property
    def outputs(self) -> list[TensorSpec]:
        return [TensorSpec._from_native(spec) for spec in self._model.outputs()]

    @property
    def input_shape(self) -> Any:
        return _pack(self._model.input_keys(), [tuple(spec.shape) for spec in self.inputs])

    @property
    def output_shape(self) -> Any:
        return _pack(self._model.output_keys(), [tuple(spec.shape) for spec in self.outputs])

    @property
    def trainable_weights(self) -> list[Variable]:
        return list(self.trainable_variables)

    def get_weights(self) -> list[Any]:
        return [weight.numpy() for weight in self.weights]

    def count_params(self) -> int:
        return sum(int(np.prod(tuple(weight.shape))) for weight in self.weights)

    def __call__(self, inputs: Any, training: bool | None = None) -> Any:
        """`inputs` is one, a list of them, or a dictionary by their keys or names."""
        pairs = zip(self._flatten(inputs), self.inputs, strict=True)
        given = [self._conform(value, spec)._output for value, spec in pairs]
        results = [Tensor(each, self._session) for each in self._model.call(given, bool(training))]
        return _pack(self._model.output_keys(), results)

    def predict(self, x: Any, batch_size: int | None = None, verbose: object = None) -> Any:
        """Gives arrays, and works through `x` in batches. It prints nothing."""
        arrays = [np.asarray(each) for each in self._flatten(x)]
        if len({len(array) for array in arrays}) != 1:
            raise ValueError("the inputs have different numbers of samples")
        step = batch_size or self.inputs[0].shape[0] or 32
        batches = [
            self(_pack([], [array[start : start + step] for array in arrays]))
            for start in range(0, max(len(arrays[0]), 1), step)
        ]
        return nest.map_structure(lambda *parts: np.concatenate(parts), *batches)

    def _flatten(self, inputs: Any) -> list[Any]:
        names = self.input_names
        if isinstance(inputs, Mapping):
            for keys in (self._model.input_keys(), names):
                if len(keys) == len(names) and inputs.keys() >= set(keys):
                    return [inputs[key] for key in keys]
        elif isinstance(inputs, list | tuple) and len(inputs) == len(names):
            # A list that holds plain numbers is itself the one input.
            if len(names) > 1 or hasattr(inputs[0], "shape"):
                return list(inputs)
            return [inputs]
        elif len(names) == 1:
            return [inputs]
        raise ValueError(f"the model takes the inputs {', '.join(names)}")

    def _conform(self, value: Any, spec: TensorSpec) -> Tensor:
        """As in Keras, the dtype may differ, and a last axis of 1 may be missing or extra."""
        tensor = _array_ops.cast(convert(value, None, self._session, spec.dtype), spec.dtype)
        rank, wanted = tensor.shape.rank, len(spec.shape)
        if rank == wanted - 1 and spec.shape[-1] == 1:
            tensor = _array_ops.expand_dims(tensor, -1)
        elif rank == wanted + 1 and tensor.shape[-1] == 1:
            tensor = _array_ops.squeeze(tensor, [-1])
        if not spec.is_compatible_with(tensor):
            raise ValueError(f"input '{spec.name}' has the shape {spec.shape}, not {tensor.shape}")
        return tensor


def _pack(keys: list[str], values: list[Any]) -> Any:
    if len(keys) == len(values):
        return dict(zip(keys, values, strict=True))
    return values[0] if len(values) == 1 else values


def load_model(
    filepath: str | os.PathLike[str], *, compile: bool = True, safe_mode: bool = True
) -> LoadedModel:
    """Loads the layers and their weights. No optimiser is loaded, and no code is ever run."""
    path = os.fspath(filepath)
    if not os.path.exists(path):
        raise FileNotFoundError(f"there is no Keras model at {path}")
    with _context.init_scope():
        return LoadedModel(path)
