"""The objects of a loaded SavedModel."""

from __future__ import annotations

import contextlib
import inspect
import json
import types
from collections.abc import Mapping
from typing import Any

import numpy as np

from tfkiln import _native, errors, nest
from tfkiln._arrays import to_value
from tfkiln._concrete import TENSOR, ConcreteFunction, matches
from tfkiln._function import Function
from tfkiln._module import Module
from tfkiln._shape import TensorSpec
from tfkiln._structures import Json, Unsupported, decode, decode_parameters
from tfkiln._tensor import Tensor, TensorLike, convert
from tfkiln._variable import Variable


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

    @property
    def variables(self) -> tuple[Variable, ...]:
        handles = self._model.function().variables()
        return tuple(Variable._wrap(_native.Variable.of_handle(x), self._session) for x in handles)

    @property
    def trainable_variables(self) -> tuple[Variable, ...]:
        return tuple(variable for variable in self.variables if variable.trainable)

    def _misuse(self) -> TypeError:
        return TypeError(f"the signature takes the keywords {', '.join(self._inputs)}")


class LoadedFunction(Function):
    """A function of which only the saved traces are left."""

    def __init__(
        self, name: str, parameters: inspect.Signature, traces: list[ConcreteFunction]
    ) -> None:
        self.__name__ = name
        self.__signature__ = parameters
        self.input_signature = None
        self.concrete_functions = traces

    def __get__(self, instance: object, owner: type | None = None) -> Function:
        return self

    def _parameters(self) -> inspect.Signature:
        return self.__signature__

    def _concrete_functions(self) -> list[ConcreteFunction]:
        return self.concrete_functions

    def _choose(self, args: Any, kwargs: Any) -> tuple[ConcreteFunction, list[Tensor]]:
        """As in TensorFlow, a trace for a Python number comes before one that would convert it."""
        bound = self.__signature__.bind(*args, **kwargs)
        bound.apply_defaults()
        given = list(bound.arguments.values())
        found = []
        for trace in self.concrete_functions:
            with contextlib.suppress(TypeError, ValueError):
                found.append(
                    (
                        trace,
                        list(
                            matches(list(trace._pattern.arguments.values()), given, trace._session)
                        ),
                    )
                )
        if not found:
            offered = "".join(
                f"\n  {trace.structured_input_signature}" for trace in self.concrete_functions
            )
            raise ValueError(
                f"no saved trace of {self.__name__} takes {(bound.args, bound.kwargs)}; "
                f"they take:{offered or ' nothing, as it was never called'}"
            )
        return min(found, key=lambda pair: len(pair[1]))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        trace, tensors = self._choose(args, kwargs)
        return trace._call([tensor._output for tensor in tensors])

    def get_concrete_function(self, *args: Any, **kwargs: Any) -> ConcreteFunction:
        if not args and not kwargs and len(self.concrete_functions) == 1:
            return self.concrete_functions[0]
        return Function(self.__call__, None, autograph=False).get_concrete_function(*args, **kwargs)

    def experimental_get_tracing_count(self) -> int:
        return 0


class LoadedObject(Module):
    """Has the saved attributes. Where one of them has the name of a property, it comes first."""

    def __getattribute__(self, name: str) -> Any:
        own = object.__getattribute__(self, "__dict__")
        return own[name] if name in own else object.__getattribute__(self, name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if "__call__" not in vars(self):
            raise TypeError("the object was saved without a `__call__` that is a tf.function")
        return vars(self)["__call__"](*args, **kwargs)


class LoadedModel(LoadedObject):
    """What `load` returns. Its signatures and functions share its variables."""

    signatures: Mapping[str, Signature]


class _Loader:
    def __init__(
        self, model: _native.LoadedModel, session: _native.Environment, graph: Json
    ) -> None:
        self.model, self.session = model, session
        self.nodes: list[Json] = graph["nodes"]
        self.traces: dict[str, Json] = graph.get("concrete_functions", {})
        self.made: dict[int, Any] = {}

    def trace(self, name: str, parameters: inspect.Signature) -> ConcreteFunction:
        saved = self.traces[name]
        args, kwargs = decode(saved["canonicalized_input_signature"])
        pattern = parameters.bind(*args, **kwargs)
        pattern.apply_defaults()
        layout = decode(saved["output_signature"])

        def load() -> _native.ConcreteFunction:
            if any(isinstance(leaf, Unsupported) for leaf in nest.flatten(layout)):
                raise NotImplementedError(f"{name} returns a composite tensor; use a signature")
            return model.trace(name)

        model = self.model
        places = nest.map_structure(lambda x: TENSOR if isinstance(x, TensorSpec) else x, layout)
        return ConcreteFunction(name, pattern, places, self.session, load)

    def leaf(self, number: int, name: str) -> Any:
        """Raises UnimplementedError for a node that cannot be restored."""
        node = self.nodes[number]
        if "function" in node:
            parameters = decode_parameters(node["function"].get("function_spec", {}))
            traces = []
            for each in node["function"].get("concrete_functions", []):
                # A decorator may have traced it with other parameters than its own.
                with contextlib.suppress(TypeError):
                    traces.append(self.trace(each, parameters))
            return LoadedFunction(name, parameters, traces)
        if bare := node.get("bare_concrete_function"):
            parameters = decode_parameters(bare.get("function_spec", {}))
            return self.trace(bare["concrete_function_name"], parameters)
        output = self.model.tensor_at(number)
        if "variable" in node:
            return Variable._wrap(_native.Variable.of_handle(output), self.session)
        return Tensor(output, self.session)

    def restore(self, root: LoadedModel) -> None:
        self.made[0], pending = root, [0]
        for number in pending:
            holder, children = self.made[number], {}
            for child in self.nodes[number].get("children", []):
                name, place = child.get("local_name", ""), child.get("node_id", 0)
                if holder is root and name == "signatures":
                    continue
                if place not in self.made:
                    try:
                        self.made[place] = self.create(place, name)
                    except errors.UnimplementedError:
                        continue
                    if isinstance(self.made[place], LoadedObject | list | dict):
                        pending.append(place)
                children[name] = self.made[place]
            if isinstance(holder, list):
                items = {int(key): value for key, value in children.items() if key.isdecimal()}
                holder += map(items.get, range(min(max(items, default=-1) + 1, _MAX_LIST)))
            else:
                (holder if isinstance(holder, dict) else vars(holder)).update(children)

    def create(self, number: int, name: str) -> Any:
        node = self.nodes[number]
        if node.keys() & {"asset", "bare_concrete_function", "constant", "function", "variable"}:
            return self.leaf(number, name)
        return _CONTAINERS.get(node.get("user_object", {}).get("identifier"), LoadedObject)()


_MAX_LIST = 1 << 24
_CONTAINERS = {
    "trackable_dict_wrapper": dict,
    "trackable_list_wrapper": list,
    "trackable_tuple_wrapper": list,
}


def load(folder: str, tags: list[str], session: _native.EagerSession) -> LoadedModel:
    keys = _native.list_signatures(folder, tags)
    model = _native.LoadedModel(session, folder, tags, keys[0] if keys else "")
    signatures = {
        key: Signature(model.with_signature(key) if i else model, session)
        for i, key in enumerate(keys)
    }
    root = LoadedModel()
    if description := model.describe_objects():
        _Loader(model, session, json.loads(description)).restore(root)
    else:
        vars(root)["variables"] = [Variable._wrap(x, session) for x in model.variables().values()]
        vars(root)["trainable_variables"] = [x for x in root.variables if x.trainable]
    root.signatures = types.MappingProxyType(signatures)
    return root
