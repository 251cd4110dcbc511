"""TensorFlow 1's graphs and sessions, together with all of the main API."""

from collections.abc import Iterable as _Iterable
from typing import Any as _Any

from tfkiln import _api as _tf
from tfkiln._api import *  # noqa: F403
from tfkiln._graph import (
    Collection as _Collection,
    disable_eager_execution as disable_eager_execution,
    get_default_graph as get_default_graph,
    placeholder as placeholder,
    reset_default_graph as reset_default_graph,
)
from tfkiln._graph_def import GraphDef as GraphDef
from tfkiln._session import ConfigProto as ConfigProto, RunOptions as RunOptions, Session as Session
from tfkiln._shape import ShapeLike as _ShapeLike
from tfkiln._tensor import TensorLike as _TensorLike
from tfkiln.compat.v1._scopes import (
    AUTO_REUSE as AUTO_REUSE,
    GraphKeys as GraphKeys,
    get_variable as get_variable,
    get_variable_scope as get_variable_scope,
    variable_scope as variable_scope,
)
from tfkiln.compat.v1.initializers import (
    constant_initializer as constant_initializer,
    glorot_uniform_initializer as glorot_uniform_initializer,
    ones_initializer as ones_initializer,
    random_normal_initializer as random_normal_initializer,
    random_uniform_initializer as random_uniform_initializer,
    truncated_normal_initializer as truncated_normal_initializer,
    zeros_initializer as zeros_initializer,
)

# The star also brought the main API's modules of these names.
del nn, train  # noqa: F821
from tfkiln.compat.v1 import gfile as gfile, graph_util as graph_util, nn as nn, train as train  # type: ignore[no-redef]  # noqa: E402

disable_v2_behavior = disable_eager_execution
log = _tf.math.log
random_normal = _tf.random.normal
random_uniform = _tf.random.uniform
set_random_seed = _tf.random.set_seed
truncated_normal = _tf.random.truncated_normal


def placeholder_with_default(
    input: _TensorLike, shape: _ShapeLike, name: str | None = None
) -> _tf.Tensor:
    return _tf.raw_ops.PlaceholderWithDefault(input=input, shape=shape, name=name)


def global_variables(scope: str | None = None) -> list[_tf.Variable]:
    return _variables(GraphKeys.GLOBAL_VARIABLES, scope)


def trainable_variables(scope: str | None = None) -> list[_tf.Variable]:
    return _variables(GraphKeys.TRAINABLE_VARIABLES, scope)


def local_variables(scope: str | None = None) -> list[_tf.Variable]:
    return get_collection(GraphKeys.LOCAL_VARIABLES, scope)


def _variables(key: str, scope: str | None) -> list[_tf.Variable]:
    found = get_collection(key, scope)
    return found if scope else _Collection(get_default_graph(), found)


def get_collection(key: str, scope: str | None = None) -> list[_Any]:
    return get_default_graph().get_collection(key, scope)


def get_collection_ref(key: str) -> list[_Any]:
    return get_default_graph().get_collection_ref(key)


def add_to_collection(name: str, value: object) -> None:
    get_default_graph().add_to_collection(name, value)


def variables_initializer(
    var_list: _Iterable[_tf.Variable], name: str = "init"
) -> _tf.Operation | None:
    return _tf.group([variable.initializer for variable in var_list], name=name)


def global_variables_initializer() -> _tf.Operation | None:
    return variables_initializer(global_variables())


def local_variables_initializer() -> _tf.Operation | None:
    return variables_initializer(local_variables())


def assign(ref: _tf.Variable, value: _TensorLike, *, name: str | None = None) -> _TensorLike:
    return ref.assign(value, name=name)


def assign_add(ref: _tf.Variable, value: _TensorLike, *, name: str | None = None) -> _TensorLike:
    return ref.assign_add(value, name=name)


def assign_sub(ref: _tf.Variable, value: _TensorLike, *, name: str | None = None) -> _TensorLike:
    return ref.assign_sub(value, name=name)


def where(  # type: ignore[no-redef]
    condition: _TensorLike, x: _TensorLike = None, y: _TensorLike = None, name: str | None = None
) -> _tf.Tensor:
    """Unlike `tf.where`, nothing broadcasts, and a vector chooses whole rows."""
    if x is None or y is None:
        return _tf.where(condition, x, y, name)
    return _tf.raw_ops.Select(condition=condition, x=x, y=y, name=name)
