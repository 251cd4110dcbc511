"""TensorFlow 1's graphs and sessions, together with all of the main API."""

from collections.abc import Iterable as _Iterable
from typing import cast as _cast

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


def global_variables() -> list[_tf.Variable]:
    """The variables that have been created in the default graph.

    Those of `import_meta_graph` are not listed, but a `Saver` of this list covers them too.
    """
    graph = get_default_graph()
    return _Collection(graph, _cast("list[_tf.Variable]", graph._variables))


def trainable_variables() -> list[_tf.Variable]:
    return _Collection(get_default_graph(), (v for v in global_variables() if v.trainable))


def variables_initializer(
    var_list: _Iterable[_tf.Variable], name: str = "init"
) -> _tf.Operation | None:
    return _tf.group([variable.initializer for variable in var_list], name=name)


def global_variables_initializer() -> _tf.Operation | None:
    return variables_initializer(global_variables())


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
