"""Python's values as the `StructuredValue`s of a SavedModel, in their JSON form."""

from __future__ import annotations

import collections
import dataclasses
import inspect
import json
import math
from typing import Any

from tfkiln._shape import TensorShape, TensorSpec
from tfkiln.dtypes import DType, as_dtype

Json = dict[str, Any]
_SCALARS = {bool: "bool_value", int: "int64_value", float: "float64_value", str: "string_value"}
_Parameter = inspect.Parameter


@dataclasses.dataclass(frozen=True, eq=False)
class Unsupported:
    """Stands for a value of a kind that cannot be restored, such as a ragged tensor's spec."""

    kind: str


def encode_shape(shape: TensorShape) -> Json:
    sizes = shape._to_native()
    return {"unknown_rank": True} if sizes is None else {"dim": [{"size": size} for size in sizes]}


def _decode_shape(shape: Json) -> TensorShape:
    sizes = [int(dim.get("size", 0)) for dim in shape.get("dim", [])]
    return TensorShape._from_native(None if shape.get("unknown_rank") else sizes)


def encode(value: Any) -> Json:
    """Raises TypeError for what has no such form."""
    if value is None:
        return {"none_value": {}}
    if type(value) in _SCALARS:
        is_special = isinstance(value, float) and not math.isfinite(value)
        return {_SCALARS[type(value)]: json.dumps(value) if is_special else value}
    if isinstance(value, TensorShape):
        return {"tensor_shape_value": encode_shape(value)}
    if isinstance(value, DType):
        return {"tensor_dtype_value": value.as_datatype_enum}
    if isinstance(value, TensorSpec):
        spec = {"shape": encode_shape(value.shape), "dtype": value.dtype.as_datatype_enum}
        return {"tensor_spec_value": {"name": value.name or "", **spec}}
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {"dict_value": {"fields": {key: encode(item) for key, item in value.items()}}}
    if hasattr(value, "_asdict"):
        pairs = [{"key": key, "value": encode(item)} for key, item in value._asdict().items()]
        return {"named_tuple_value": {"name": type(value).__name__, "values": pairs}}
    if isinstance(value, list | tuple):
        kind = "list_value" if isinstance(value, list) else "tuple_value"
        return {kind: {"values": [encode(item) for item in value]}}
    raise TypeError(f"a SavedModel cannot hold {value!r}")


def decode(message: Json) -> Any:
    kind = next(iter(message), "")
    value: Any = message.get(kind)
    for scalar, name in _SCALARS.items():
        if kind == name:
            return scalar(value)
    if kind == "none_value":
        return None
    if kind == "tensor_shape_value":
        return _decode_shape(value)
    if kind == "tensor_dtype_value":
        return as_dtype(value)
    if kind == "tensor_spec_value":
        return TensorSpec(_decode_shape(value.get("shape", {})), value["dtype"], value.get("name"))
    if kind == "dict_value":
        return {key: decode(item) for key, item in value.get("fields", {}).items()}
    if kind == "named_tuple_value":
        pairs = value.get("values", [])
        name = value.get("name", "") if value.get("name", "").isidentifier() else "Tuple"
        fields = [pair.get("key", "") for pair in pairs]
        made: Any = collections.namedtuple(name, fields, rename=True)  # type: ignore[misc]
        return made(*(decode(pair.get("value", {})) for pair in pairs))
    if kind in ("list_value", "tuple_value"):
        return (list if kind == "list_value" else tuple)(map(decode, value.get("values", [])))
    return Unsupported(kind)


def encode_parameters(signature: inspect.Signature, input_signature: Any = None) -> Json:
    """A `FunctionSpec`."""

    def of_kind(*kinds: Any) -> list[inspect.Parameter]:
        return [each for each in signature.parameters.values() if each.kind in kinds]

    plain = of_kind(_Parameter.POSITIONAL_ONLY, _Parameter.POSITIONAL_OR_KEYWORD)
    keywords = of_kind(_Parameter.KEYWORD_ONLY)
    description = inspect.FullArgSpec(
        [each.name for each in plain],
        next((each.name for each in of_kind(_Parameter.VAR_POSITIONAL)), None),
        next((each.name for each in of_kind(_Parameter.VAR_KEYWORD)), None),
        tuple(each.default for each in plain if each.default is not each.empty) or None,
        [each.name for each in keywords],
        {each.name: each.default for each in keywords if each.default is not each.empty} or None,
        {},
    )
    return {"fullargspec": encode(description), "input_signature": encode(input_signature)}


def decode_parameters(spec: Json) -> inspect.Signature:
    if "fullargspec" not in spec:
        return inspect.signature(lambda *args, **kwargs: None)
    given = decode(spec["fullargspec"])
    names, defaults = given.args[int(spec.get("is_method", False)) :], given.defaults or ()
    known = dict(zip(reversed(names), reversed(defaults), strict=False)) | (
        given.kwonlydefaults or {}
    )
    groups = [
        (names, _Parameter.POSITIONAL_OR_KEYWORD),
        ([given.varargs] if given.varargs else [], _Parameter.VAR_POSITIONAL),
        (given.kwonlyargs, _Parameter.KEYWORD_ONLY),
        ([given.varkw] if given.varkw else [], _Parameter.VAR_KEYWORD),
    ]
    try:
        return inspect.Signature(
            [
                _Parameter(name, kind, default=known.get(name, _Parameter.empty))
                for group, kind in groups
                for name in group
            ]
        )
    except ValueError:
        # A signature's keys need not be identifiers.
        return decode_parameters({})
