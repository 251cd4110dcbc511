"""Writes objects, with their variables and functions, as a SavedModel."""

from __future__ import annotations

import inspect
import json
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from tfkiln import _context, _native, _objects, nest
from tfkiln._concrete import TENSOR, ConcreteFunction, record
from tfkiln._function import Function
from tfkiln._loading import Signature
from tfkiln._objects import Node
from tfkiln._shape import TensorSpec
from tfkiln._structures import Json, encode, encode_parameters, encode_shape
from tfkiln._tensor import Tensor
from tfkiln._variable import Variable

DEFAULT_KEY = "serving_default"
# The root's list of the variables that functions use, but that no object holds.
_UNHELD = "_unheld_variables"


def _functions_of(holder: object) -> Iterator[tuple[str, Function | ConcreteFunction]]:
    members: dict[str, Any] = {}
    for scope in (*reversed(type(holder).__mro__), holder):
        members.update(getattr(scope, "__dict__", {}))
    for name, member in members.items():
        if isinstance(member, Function | ConcreteFunction):
            yield name, getattr(holder, name)


def _default_signatures(root: object) -> Mapping[str, Any]:
    if isinstance(own := getattr(root, "signatures", None), Mapping):
        return own
    found = [
        function
        for _, function in _functions_of(root)
        if isinstance(function, Function) and function.input_signature is not None
    ]
    if len(found) != 1:
        return {}
    results = found[0].get_concrete_function()._layout
    # As in TensorFlow, a function that could not be a signature is passed over.
    leaves = results.values() if isinstance(results, dict) else nest.flatten(results)
    return {DEFAULT_KEY: found[0]} if leaves and all(x is TENSOR for x in leaves) else {}


def _as_signature(key: str, function: Any) -> ConcreteFunction:
    """A trace that takes keywords, and returns a dictionary."""
    if isinstance(function, Function) and len(traces := function._concrete_functions()) == 1:
        function = (
            traces[0]
            if function.input_signature is not None or hasattr(function, "concrete_functions")
            else function
        )
    if isinstance(function, Signature):
        program, results = function._model.function(), function.structured_outputs
    elif isinstance(function, ConcreteFunction):
        _refuse_feeders(function)
        program, results = function._program, function.structured_outputs
    else:
        raise ValueError(
            f"signature '{key}' must be a concrete function or have an input_signature"
        )
    if not isinstance(results, dict):
        keys = [spec.name for spec in program.outputs()]
    elif any(nest.is_nested(value) or value is None for value in results.values()):
        raise ValueError(f"signature '{key}' must return one tensor for each key")
    else:
        keys = sorted(results)
    specs = {spec.name: TensorSpec._from_native(spec) for spec in program.inputs}

    def call(**inputs: Tensor) -> dict[str, Tensor]:
        outputs = program.call([inputs[name]._output for name in specs])
        return {name: Tensor(x, function._session) for name, x in zip(keys, outputs, strict=True)}

    return record(key, call, inspect.signature(call).bind(**specs), function._session)


def _refuse_feeders(trace: ConcreteFunction) -> None:
    if trace._trace.feeders:
        raise ValueError(f"{trace.name} reads a dataset, so it cannot be saved; pass it tensors")


class _Writer:
    def __init__(self, root: object) -> None:
        self.nodes = _objects.collect(root)
        self.functions: dict[str, _native.ConcreteFunction] = {}
        self.traces: dict[str, Json] = {}
        # Each function's holder and name, and its node.
        self.extras: list[tuple[int, str, Json]] = []

    def add_trace(self, trace: ConcreteFunction) -> str:
        saved = {
            "canonicalized_input_signature": encode(trace.structured_input_signature),
            "output_signature": encode(trace.structured_outputs),
        }
        _refuse_feeders(trace)
        stem = "".join(c if c.isascii() and c.isalnum() else "_" for c in trace.name)
        name = f"__inference_{stem}_{len(self.traces)}"
        self.traces[name], self.functions[name] = saved, trace._program
        return name

    def describe_function(self, function: Function | ConcreteFunction) -> Json:
        if isinstance(function, ConcreteFunction):
            keywords = [spec.name for spec in function._program.inputs]
            return {
                "bare_concrete_function": {
                    "function_spec": encode_parameters(function._pattern.signature),
                    "concrete_function_name": self.add_trace(function),
                    "argument_keywords": keywords,
                    "allowed_positional_arguments": len(keywords),
                }
            }
        spec = encode_parameters(function._parameters(), function.input_signature)
        names = []
        for trace in function._concrete_functions():
            try:
                names.append(self.add_trace(trace))
            except TypeError as error:
                warnings.warn(f"a trace of {trace.name} is not saved: {error}", stacklevel=5)
        return {"function": {"concrete_functions": names, "function_spec": spec}}

    def add_functions(self) -> None:
        for number, node in enumerate(self.nodes):
            for name, function in _functions_of(node.value):
                try:
                    self.extras.append((number, name, self.describe_function(function)))
                except TypeError as error:
                    warnings.warn(f"'{node.path}{name}' is not saved: {error}", stacklevel=4)

    def add_unheld_variables(self, session: _native.Environment) -> None:
        held = {variable._identity() for variable in _objects.values_of(self.nodes).values()}
        used = {x.identity: x for function in self.functions.values() for x in function.variables()}
        unheld = [
            Variable._wrap(_native.Variable.of_handle(x), session)
            for key, x in used.items()
            if key not in held
        ]
        if not unheld:
            return
        name = _UNHELD
        while name in self.nodes[0].children:
            name += "_"
        holder = Node(unheld, f"{name}/", {})
        self.nodes[0].children[name] = len(self.nodes)
        self.nodes.append(holder)
        for i, variable in enumerate(unheld):
            holder.children[str(i)] = len(self.nodes)
            self.nodes.append(Node(variable, f"{name}/{i}/", {}))

    def describe(self, signatures: dict[str, Json]) -> str:
        described = [_describe_object(node.value, node is self.nodes[0]) for node in self.nodes]
        links = [dict(node.children) for node in self.nodes]

        def add(holder: int, name: str, node: Json) -> int:
            links[holder][name] = len(described)
            described.append(node)
            links.append({})
            return len(described) - 1

        for extra in self.extras:
            add(*extra)
        holder = add(0, "signatures", _user_object("signature_map"))
        for key, node in signatures.items():
            add(holder, key, node)
        for node, children in zip(described, links, strict=True):
            node["children"] = [{"local_name": name, "node_id": n} for name, n in children.items()]
        return json.dumps({"nodes": described, "concrete_functions": self.traces})


def _user_object(identifier: str) -> Json:
    return {
        "user_object": {"identifier": identifier, "version": {"producer": 1, "min_consumer": 1}}
    }


def _describe_object(value: Any, is_root: bool) -> Json:
    if isinstance(value, Variable):
        return {
            "variable": {
                "dtype": value.dtype.as_datatype_enum,
                "shape": encode_shape(value.shape),
                "trainable": value.trainable,
                "name": value.name.removesuffix(":0"),
            }
        }
    if isinstance(value, dict) and not is_root:
        return _user_object("trackable_dict_wrapper")
    if isinstance(value, list | tuple) and not hasattr(value, "_fields") and not is_root:
        return _user_object("trackable_list_wrapper")
    return _user_object("_generic_user_object")


def save(root: object, folder: str, signatures: Any) -> None:
    if signatures is None:
        signatures = _default_signatures(root)
    if not isinstance(signatures, Mapping):
        signatures = {DEFAULT_KEY: signatures}
    traces = {key: _as_signature(key, function) for key, function in signatures.items()}
    # Tracing may create variables.
    for node in _objects.walk(root):
        for _, function in _functions_of(node.value):
            if isinstance(function, Function):
                function._concrete_functions()
    writer = _Writer(root)
    writer.add_functions()
    entries = {key: writer.describe_function(trace) for key, trace in traces.items()}
    for entry in entries.values():
        bare = entry["bare_concrete_function"]
        bare["allowed_positional_arguments"] = int(len(bare["argument_keywords"]) == 1)
        del bare["function_spec"]
    writer.add_unheld_variables(_context.session())
    _native.save_model(
        folder,
        {key: (trace._program, sorted(trace.structured_outputs)) for key, trace in traces.items()},
        {key: variable._native for key, variable in _objects.values_of(writer.nodes).items()},
        _objects.links_of(writer.nodes),
        writer.describe(entries),
        writer.functions,
    )
