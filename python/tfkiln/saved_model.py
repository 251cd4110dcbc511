"""SavedModel folders, which are entered through their signatures."""

from __future__ import annotations

import os
import types
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from tfkiln import _context, _native, _objects, errors, nest
from tfkiln._arrays import to_value
from tfkiln._concrete import ConcreteFunction
from tfkiln._function import Function
from tfkiln._shape import TensorSpec
from tfkiln._tensor import Tensor, TensorLike, convert

__all__ = [
    "DEFAULT_SERVING_SIGNATURE_DEF_KEY",
    "SERVING",
    "LoadedModel",
    "Signature",
    "load",
    "save",
]

DEFAULT_SERVING_SIGNATURE_DEF_KEY = "serving_default"
SERVING = "serve"


class Signature:
    """One way to call a loaded model. It takes keywords, and returns a dictionary."""

    def __init__(self, model: _native.LoadedModel, session: _native.Environment) -> None:
        self._model = model
        self._session = session
        self._inputs = {spec.name: TensorSpec._from_native(spec) for spec in model.inputs}

    @property
    def structured_input_signature(self) -> tuple[tuple[()], dict[str, TensorSpec]]:
        return (), dict(self._inputs)

    @property
    def structured_outputs(self) -> dict[str, TensorSpec]:
        return {spec.name: TensorSpec._from_native(spec) for spec in self._model.outputs}

    def __call__(self, *args: TensorLike, **kwargs: TensorLike) -> dict[str, Tensor]:
        """If the signature has one input, that needs no keyword."""
        specs, session = self._inputs, self._session
        if args:
            if kwargs or not len(args) == len(specs) == 1:
                raise self._misuse()
            kwargs = dict.fromkeys(specs, args[0])
        inputs = {}
        for key, value in kwargs.items():
            if key not in specs:
                raise self._misuse()
            if type(value) is np.ndarray:
                inputs[key] = session._constant(to_value(value, specs[key].dtype), "")
            else:
                inputs[key] = convert(value, specs[key].dtype, session)._output
        try:
            outputs: dict[str, Any] = self._model.call(inputs)
        except errors.InvalidArgumentError as error:
            if len(inputs) < len(specs):
                raise TypeError(error.message) from None
            raise
        for key, output in outputs.items():
            outputs[key] = Tensor(output, session)
        return outputs

    def _misuse(self) -> TypeError:
        return TypeError(f"the signature takes the keywords {', '.join(self._inputs)}")


class LoadedModel:
    """What `load` returns. Its signatures share the model's variables."""

    def __init__(self, signatures: Mapping[str, Signature]) -> None:
        self.signatures = types.MappingProxyType(signatures)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"a loaded model has only its `signatures`, and no '{name}'")


def load(
    export_dir: str | os.PathLike[str], tags: str | Iterable[str] | None = None
) -> LoadedModel:
    """Loads a SavedModel of TensorFlow 1 or 2, and restores its variables."""
    folder, session = os.fspath(export_dir), _context.session()
    if not os.path.exists(folder):
        raise FileNotFoundError(f"there is no SavedModel at {folder}")
    wanted = [tags] if isinstance(tags, str) else list(tags or ())
    model, signatures = None, {}
    for key in _native.list_signatures(folder, wanted):
        if model is None:
            model = _native.LoadedModel(session, folder, wanted, key)
        else:
            model = model.with_signature(key)
        signatures[key] = Signature(model, session)
    return LoadedModel(signatures)


def save(obj: object, export_dir: str | os.PathLike[str], signatures: Any = None) -> None:
    """Writes signatures, the variables that they use, and all those of `obj`, as a SavedModel.

    `signatures` is a concrete function, a function with an input signature, or a dictionary of
    those. By default it is the only function of `obj` that has an input signature.
    """
    if signatures is None:
        signatures = _only_function(obj)
    if not isinstance(signatures, Mapping):
        signatures = {DEFAULT_SERVING_SIGNATURE_DEF_KEY: signatures}
    exported = {key: _export(key, function) for key, function in signatures.items()}
    variables, objects = _objects.collect(obj)
    natives = {key: variable._native for key, variable in variables.items()}
    _native.save_model(os.fspath(export_dir), exported, natives, objects)


def _only_function(obj: object) -> Function:
    members: dict[str, Any] = {}
    for scope in (*reversed(type(obj).__mro__), obj):
        members.update(getattr(scope, "__dict__", {}))
    names = [
        name
        for name, member in members.items()
        if isinstance(member, Function) and member.input_signature is not None
    ]
    if len(names) != 1:
        raise ValueError(
            f"only signatures are saved, and the object has {len(names)} functions with an "
            "input_signature; pass signatures="
        )
    return getattr(obj, names[0])  # type: ignore[no-any-return]


def _export(key: str, function: Any) -> tuple[_native.ConcreteFunction, list[str]]:
    if isinstance(function, Function) and function.input_signature is not None:
        function = function.get_concrete_function()
    if not isinstance(function, ConcreteFunction):
        raise ValueError(
            f"signature '{key}' must be a concrete function or have an input_signature"
        )
    results = function.structured_outputs
    if not isinstance(results, dict):
        return function._native, []
    if any(nest.is_nested(value) or value is None for value in results.values()):
        raise ValueError(f"signature '{key}' must return one tensor for each key")
    return function._native, sorted(results)
