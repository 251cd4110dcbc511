"""Finds the variables that an object holds, and gives each the key of a path to it."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import functools
import types
import warnings
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tfkiln import _native, dtypes
from tfkiln._concrete import ConcreteFunction
from tfkiln._function import Function
from tfkiln._module import Module
from tfkiln._operand import Reference
from tfkiln._tensor import Tensor
from tfkiln._variable import Variable
from tfkiln.optimizers import Optimizer

OBJECT_GRAPH_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"
# The list in which Keras has an optimiser's variables.
TRAINED = "_trainable_variables"

_STATE = Variable, Module, Optimizer
_SEQUENCES = list, tuple, collections.deque, collections.UserList
_MAPPINGS = dict, collections.UserDict, collections.ChainMap, types.MappingProxyType
# Their attributes are only their items again.
_WRAPPERS = collections.UserDict, collections.UserList, collections.ChainMap
_SETS = set, frozenset
_WALKED = *_STATE, *_SEQUENCES, *_MAPPINGS, types.SimpleNamespace
# These hold nothing, or nothing that is theirs to save.
_OPAQUE = (
    int,
    float,
    str,
    bytes,
    type,
    types.ModuleType,
    types.FunctionType,
    Function,
    ConcreteFunction,
    _native.LoadedModel,
    _native.Environment,
)
# What rows of data are made of, as in a replay buffer.
_DATA = {type(None), bool, int, float, str, bytes, np.ndarray, *np.sctypeDict.values()}
# How many objects of other classes a save looks into, for variables to warn of.
_MAX_HIDDEN = 10_000


class Root(Module):
    """Holds its own attributes, and those of another module as if they were its own."""

    __slots__ = ("_root", "save_counter")
    _root: Module | None
    save_counter: Variable


class Node(NamedTuple):
    value: Any
    # Ends in a slash, unless it is the root's.
    path: str
    children: dict[str, int]

    @property
    def key(self) -> str:
        return self.path + ".ATTRIBUTES/VARIABLE_VALUE" if isinstance(self.value, Variable) else ""


def is_walked(value: object) -> bool:
    return _is_walked(type(value))  # type: ignore[arg-type]


@functools.lru_cache(maxsize=256)
def _is_walked(kind: type) -> bool:
    return issubclass(kind, _WALKED) or dataclasses.is_dataclass(kind)


def _is_row(value: Any) -> bool:
    """Whether it is quickly seen to be a container of nothing but data."""
    if type(value) is dict:
        return _DATA.issuperset(map(type, value.values()))
    is_plain = type(value) is list or (isinstance(value, tuple) and not hasattr(value, "__dict__"))
    return is_plain and _DATA.issuperset(map(type, value))


def _attributes(value: object) -> Iterator[tuple[str, Any]]:
    yield from list(getattr(value, "__dict__", {}).items())
    for kind in type(value).__mro__:
        if kind is not Root and "__slots__" in vars(kind):
            for name, member in vars(kind).items():
                if isinstance(member, types.MemberDescriptorType):
                    with contextlib.suppress(AttributeError):
                        yield name, member.__get__(value)


def contents(value: Any) -> Iterator[tuple[Any, Any]]:
    """All that `value` holds, by attribute, index or key."""
    if isinstance(value, Variable):
        return
    if isinstance(value, _MAPPINGS):
        yield from list(value.items())
    elif isinstance(value, _SEQUENCES):
        yield from zip(getattr(value, "_fields", ()), value, strict=False)
        yield from enumerate(list(value))
    if isinstance(value, Optimizer):
        yield from value._counters().items()
        records = "_given", "_trained", "_held", "_schedule", "_learning_rate"
        yield from (item for item in _attributes(value) if item[0] not in records)
    elif type(value) not in (list, tuple, dict) and not isinstance(value, _WRAPPERS):
        yield from _attributes(value)
    if isinstance(value, Root):
        if value._root is not None:
            yield from (item for item in contents(value._root) if item[0] not in vars(value))
        yield "save_counter", value.save_counter


def leading_to(targets: Iterable[int], children: Sequence[Iterable[int]]) -> set[int]:
    """The targets, and every node from which one can be reached."""
    parents = collections.defaultdict(list)
    for parent, numbers in enumerate(children):
        for number in numbers:
            parents[number].append(parent)
    queue = list(targets)
    found = set(queue)
    for number in queue:
        queue += [parent for parent in set(parents[number]) if parent not in found]
        found.update(parents[number])
    return found


def _extend(path: str, name: str) -> str:
    return path + name.replace(".", "..").replace("/", ".S") + "/"


def _name(key: object, path: str) -> str:
    name = str(key)
    if not isinstance(key, str) and (isinstance(key, Reference) or " at 0x" in name):
        raise ValueError(
            f"a key of '{path}' is a {type(key).__name__}, by which no other process could find "
            "its variables; use a string"
        )
    return name


def walk(root: object, without: Container[int] = ()) -> list[Node]:
    """Each object that leads to state, once, under its shortest path. `without` holds ids."""
    values, numbers = [root], {id(root): 0}
    if isinstance(root, Root):
        numbers[id(root._root)] = 0
    edges: list[list[tuple[Any, int]]] = []
    for value in values:
        edges.append([])
        for key, child in contents(value):
            if is_walked(child) and id(child) not in without and not _is_row(child):
                if id(child) not in numbers:
                    numbers[id(child)] = len(values)
                    values.append(child)
                edges[-1].append((key, numbers[id(child)]))

    state = (number for number, value in enumerate(values) if isinstance(value, _STATE))
    kept = leading_to(state, [[number for _, number in each] for each in edges])
    nodes, places = [Node(root, "", {})], {0: 0}
    for node in nodes:
        for key, number in edges[numbers[id(node.value)]]:
            if number not in kept:
                continue
            name, place = _name(key, node.path), places.setdefault(number, len(nodes))
            if node.children.setdefault(name, place) != place:
                raise ValueError(f"two objects would both be '{node.path}{name}'; rename one")
            if place == len(nodes):
                nodes.append(Node(values[number], _extend(node.path, name), {}))
    return nodes


def counters(nodes: Iterable[Node]) -> list[Variable]:
    return [node.value.save_counter for node in nodes if isinstance(node.value, Root)]


def _slot_path(variable: Node, optimizer: Node, name: str) -> str:
    return _extend(f"{variable.path}.OPTIMIZER_SLOT/{optimizer.path}", name)


def variables(nodes: list[Node]) -> dict[str, Variable]:
    """Those among `nodes`, and the slots that the optimisers among them have for those, by path."""
    by_id = {id(node.value): node for node in nodes if isinstance(node.value, Variable)}
    found = {node.path: node.value for node in by_id.values()}
    for optimizer in (node for node in nodes if isinstance(node.value, Optimizer)):
        for variable in [by_id[each] for each in optimizer.value._trained if each in by_id]:
            for name, slot in optimizer.value._slots(variable.value).items():
                found[_slot_path(variable, optimizer, name)] = slot
    return {path.removesuffix("/"): variable for path, variable in found.items()}


def _add_slots(nodes: list[Node]) -> None:
    """Lays out each optimiser's state as Keras does, in lists that follow its variables."""
    places = {id(node.value): place for place, node in enumerate(nodes)}

    def add(holder: Node, name: str, value: Any, path: str = "") -> Node:
        place = holder.children[name] = places.setdefault(id(value), len(nodes))
        if place == len(nodes):
            nodes.append(Node(value, path or _extend(holder.path, name), {}))
        return nodes[place]

    for node in [node for node in nodes if isinstance(node.value, Optimizer)]:
        optimizer = node.value
        for name, counter in optimizer._counters().items():
            add(node, f"_{name}", counter)
        trained, own = add(node, TRAINED, []), add(node, "_variables", [])
        lists = {slot: add(node, name, []) for slot, name in optimizer._KERAS_LISTS.items()}
        slots = []
        for index, variable in enumerate((optimizer._given | optimizer._trained).values()):
            owner = add(trained, str(index), variable)
            for name, slot in optimizer._slots(variable).items():
                add(lists[name], str(index), slot, _slot_path(owner, node, name))
                kind = list(lists).index(name)
                slots.append(
                    ((kind, index) if optimizer._KERAS_GROUPS_SLOTS else (index, kind), slot)
                )
        slots.sort(key=lambda pair: pair[0])
        for index, state in enumerate(
            [*optimizer._counters().values(), *(slot for _, slot in slots)]
        ):
            add(own, str(index), state)


def _is_unsaved_state(value: object, handles: Container[object]) -> bool:
    if not isinstance(value, Tensor) or value.dtype is not dtypes.resource:
        return isinstance(value, Variable)
    op = value._output.operation.type
    return "Mutable" in op or (op == "VarHandleOp" and value._identity() not in handles)


def _check_strays(nodes: list[Node], without: Iterable[int]) -> None:
    """Looks for state where `walk` does not. In an object of another class it only warns, as
    that is how TensorFlow's users keep a variable out of a checkpoint."""
    handles = {node.value._identity() for node in nodes if isinstance(node.value, Variable)}
    # Holding the objects keeps their ids their own.
    seen = dict.fromkeys(without) | {id(node.value): node.value for node in nodes}
    stack = [(node.value, node.path, False) for node in nodes]
    # What a set holds comes first, so that no other path to it lets it off with a warning.
    hidden: list[tuple[Any, str, bool]] = []
    left = []
    budget = _MAX_HIDDEN
    while stack or (hidden and budget):
        holder, path, is_hidden = (stack or hidden).pop()
        budget -= is_hidden
        is_array = isinstance(holder, np.ndarray) and holder.dtype == object
        members = holder.flat if is_array else holder if isinstance(holder, _SETS) else ()
        for key, value in [*(("*", member) for member in members), *contents(holder)]:
            if id(value) in seen or _is_row(value) or isinstance(value, _OPAQUE):
                continue
            seen[id(value)] = value
            if not _is_unsaved_state(value, handles):
                is_plain = is_walked(value) or isinstance(value, (*_SETS, Reference))
                if not isinstance(value, Tensor):
                    hides = is_hidden or not is_plain
                    (hidden if hides else stack).append((value, f"{path}{key}/", hides))
            elif is_hidden:
                left.append(f"{path}{key}")
            elif isinstance(value, Variable):
                raise ValueError(
                    f"the variable at '{path}{key}' cannot be saved, as a set or a ref() gives it "
                    "no name; hold it in a list or a dictionary"
                )
            else:
                raise ValueError(
                    f"the contents of the resource at '{path}{key}' cannot be saved; copy them "
                    "to variables, and keep its handle outside the saved object"
                )
    if left:
        warnings.warn(
            f"these are not saved, as no Module holds them: {', '.join(sorted(set(left)))}",
            stacklevel=4,
        )


def values_of(nodes: list[Node]) -> dict[str, Variable]:
    return {node.key: node.value for node in nodes if node.key}


def links_of(nodes: list[Node]) -> list[tuple[list[tuple[str, int]], str]]:
    return [(list(node.children.items()), node.key) for node in nodes]


def collect(root: object) -> list[Node]:
    """What is written of an object. Raises ValueError rather than leave state behind."""
    nodes = walk(root)
    # As in TensorFlow, a checkpoint has no counter until it has been saved.
    if unused := {id(counter) for counter in counters(nodes) if not counter}:
        nodes = walk(root, unused)
    _add_slots(nodes)
    _check_strays(nodes, unused)
    return nodes
