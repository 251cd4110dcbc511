"""Matches Python's objects with those of a checkpoint, now and as more are attached."""

from __future__ import annotations

import collections
import dataclasses
import functools
import itertools
import warnings
import weakref
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from tfkiln import _context, _native, _objects, _watch, errors
from tfkiln._module import Module
from tfkiln._objects import Node, Root
from tfkiln._variable import Variable
from tfkiln.optimizers import Optimizer

# One of Python's objects, and the number of a saved one.
_Pair = tuple[Any, int]

_serials = itertools.count(1)


class _Saved(NamedTuple):
    children: dict[str, int]
    key: str
    # The numbers of a variable and of its slot, with the slot's name between them.
    slots: list[tuple[int, str, int]]


@dataclasses.dataclass
class _Report:
    """What a restore has failed to match. It outlasts the restore, to warn at its end."""

    path: str
    unused: set[str]
    # The paths of variables, by id.
    left_out: dict[int, str] = dataclasses.field(default_factory=dict)
    is_quiet: bool = False

    def about_unused(self) -> str:
        return f"no variable took these values of {self.path}: {', '.join(sorted(self.unused))}"

    def about_left_out(self, paths: Iterable[str]) -> str:
        return f"{self.path} gave no value to {', '.join(paths)}"

    def warn_of_unused(self) -> None:
        if self.unused and not self.is_quiet:
            warnings.warn(self.about_unused(), stacklevel=3)

    def warn_of_left_out(self) -> None:
        if self.left_out and not self.is_quiet:
            warnings.warn(self.about_left_out(self.left_out.values()), stacklevel=3)


@dataclasses.dataclass
class _Plan:
    """What one step of a restore has matched. It takes effect only if all the values fit."""

    # By id and number.
    objects: dict[tuple[int, int], Any] = dataclasses.field(default_factory=dict)
    values: list[tuple[Variable, int]] = dataclasses.field(default_factory=list)
    # The variables and optimisers whose slots are due, by number.
    owners: dict[int, Any] = dataclasses.field(default_factory=dict)
    # Each holder, and the saved children that it has yet to gain.
    waiting: list[tuple[_Pair, dict[str, int]]] = dataclasses.field(default_factory=list)


@dataclasses.dataclass
class _Wait:
    """Listens for the children that one object lacks."""

    restoration: _Restoration
    children: dict[str, int]
    # The length of the saved object, if it is a list.
    size: int

    def __call__(self, holder: Any, items: _watch.Items) -> bool:
        if items is None:
            # An item's index is in doubt until the list is whole.
            items = list(enumerate(holder)) if len(holder) >= self.size else []
        arrived = {
            name: item
            for key, item in items
            if _objects.is_walked(item) and (name := str(key)) in self.children
        }
        if arrived:
            self.restoration.attach([(item, self.children[name]) for name, item in arrived.items()])
        for name, item in arrived.items():
            if not _may_be_replaced(item):
                del self.children[name]
        return bool(self.children and self.restoration.report.unused)


def _may_be_replaced(child: object) -> bool:
    """An empty list is often given a full one in its place. A module in place of another, such as
    a new head, keeps its own values."""
    return isinstance(child, list | tuple | dict)


class _Restoration:
    """One restore. It lasts while an object may still gain something that the checkpoint has, and
    keeps none of them alive."""

    def __init__(self, path: str) -> None:
        reader = _native.CheckpointReader(path)
        self._reader: _native.CheckpointReader | None = reader
        self._serial = next(_serials)
        self._saved = [_Saved(dict(edges), key, slots) for edges, key, slots in reader.objects()]
        stored = reader.keys()
        # Older versions of Keras add each layer's settings, which no variable is meant to take.
        keys = [key for key in stored if not key.endswith("/OBJECT_CONFIG_JSON")]
        self.report = _Report(path, set(keys) - {_objects.OBJECT_GRAPH_KEY})
        weakref.finalize(self, self.report.warn_of_unused)
        # A later restore of the same objects leaves this one nothing to wait for.
        self._layout = frozenset(keys)
        self._with_values = self._find_unused()
        self._slots_by_variable = collections.defaultdict(list)
        for number, saved in enumerate(self._saved):
            for variable, name, slot in saved.slots:
                self._slots_by_variable[variable].append((number, variable, name, slot))

        self._modules = weakref.WeakValueDictionary[tuple[int, int], Module]()
        self._owners = weakref.WeakValueDictionary[int, Any]()
        # These two are by id.
        self._in_model = weakref.WeakValueDictionary[int, Variable]()
        self.restored = weakref.WeakValueDictionary[int, Variable]()
        self.has_match = False

    def start(self, root: Root) -> None:
        nodes = _objects.walk(root)
        self._in_model.update((id(node.value), node.value) for node in nodes if node.key)
        plan = self._match([(root, 0)], is_late=False)
        self._require_match(plan, nodes)
        for number, owner in list(plan.owners.items()):
            if isinstance(owner, Optimizer):
                for variable, place in self._by_position(number, enumerate(owner._given.values())):
                    if place not in plan.owners:
                        plan.values.append((variable, place))
                        plan.owners[place] = variable
        self._carry_out(plan, is_first=True)
        self.report.left_out = self.left_out(nodes)

    def attach(self, pairs: list[_Pair]) -> None:
        if self.report.unused:
            self._carry_out(self._match(pairs, is_late=True))

    def left_out(self, nodes: list[Node]) -> dict[int, str]:
        optional = set(map(id, _objects.counters(nodes)))
        return {
            id(variable): path
            for path, variable in _objects.variables(nodes).items()
            if id(variable) not in self.restored and id(variable) not in optional
        }

    def _find_unused(self) -> set[int]:
        """The saved objects that lead to slots, or to a value that no variable has taken."""
        unused = self.report.unused
        return _objects.leading_to(
            (n for n, saved in enumerate(self._saved) if saved.key in unused or saved.slots),
            [saved.children.values() for saved in self._saved],
        )

    def _match(self, pairs: list[_Pair], is_late: bool) -> _Plan:
        """Follows both graphs at once, breadth first, along the names that they share."""
        plan = _Plan()
        for value, number in pairs:
            mark, saved = (id(value), number), self._saved[number]
            if mark in plan.objects or mark in self._modules or self._awaits(value, number):
                continue
            plan.objects[mark] = value
            if isinstance(value, Variable):
                if saved.key in self.report.unused or (saved.key and not is_late):
                    plan.values.append((value, number))
                    plan.owners.setdefault(number, value)
                continue
            if isinstance(value, Optimizer):
                plan.owners.setdefault(number, value)
            if isinstance(value, Root) and value._root is not None:
                pairs.append((value._root, saved.children.get("root", number)))
            present = {str(k): x for k, x in _objects.contents(value) if _objects.is_walked(x)}
            absent = {}
            for name, child in saved.children.items():
                if name in present:
                    pairs.append((present[name], child))
                if child in self._with_values and (
                    name not in present or _may_be_replaced(present[name])
                ):
                    absent[name] = child
            if absent and isinstance(value, Module | list | dict):
                plan.waiting.append(((value, number), absent))
        return plan

    def _awaits(self, holder: object, number: int) -> bool:
        listener = _watch.listener_of(holder, (self._layout, number))
        return isinstance(listener, _Wait) and listener.restoration is self

    def _require_match(self, plan: _Plan, nodes: list[Node]) -> None:
        """Raises if there is something to restore, and no sign that any of it will be."""
        optional = set(map(id, _objects.counters(nodes)))
        if any(id(variable) not in optional for variable, _ in plan.values):
            return
        matched = {identity for identity, _ in plan.objects} | optional
        holders = {id(node.value): node for node in nodes}
        with_variables = _objects.leading_to(
            (n for n, node in enumerate(nodes) if node.key and id(node.value) not in optional),
            [node.children.values() for node in nodes],
        )
        # An empty holder may yet be filled, unless another has other variables than were saved.
        has_variables = [
            node is not None and not with_variables.isdisjoint(node.children.values())
            for (holder, number), absent in plan.waiting
            if number
            and ((node := holders.get(id(holder))) is None or absent.keys() - node.children.keys())
        ]
        if has_variables and not any(has_variables):
            return
        if missing := [node.path[:-1] for node in nodes if id(node.value) not in matched]:
            raise errors.NotFoundError(
                None,
                None,
                f"{self.report.path} has nothing for {_some(missing)}; "
                f"its keys are {_some(sorted(self.report.unused))}",
            )

    def _by_position(self, optimizer: int, given: Iterable[tuple[int, Variable]]) -> list[_Pair]:
        """An optimiser's variables that are no part of what is restored are known only by their
        order."""
        trained = self._saved[optimizer].children.get(_objects.TRAINED)
        places = {} if trained is None else self._saved[trained].children
        return [
            (variable, place)
            for index, variable in given
            if (place := places.get(str(index))) is not None
            and self._saved[place].key
            and place not in self._owners
            and id(variable) not in self._in_model
            and id(variable) not in self.restored
            and self._fits(variable, self._saved[place].key)
        ]

    def _fits(self, variable: Variable, key: str) -> bool:
        assert self._reader is not None
        return variable.shape.is_compatible_with(self._reader.describe(key).shape)

    def _build(self, number: int, optimizer: Optimizer, given: _watch.Items) -> bool:
        if self.report.unused and self._by_position(number, given or ()):
            # A variable that has joined the model under a new name is new.
            nodes = _objects.walk(list(self._modules.values()))
            self._in_model.update((id(node.value), node.value) for node in nodes if node.key)
            pairs = self._by_position(number, given or ())
            self._carry_out(_Plan(owners={place: variable for variable, place in pairs}))
        return bool(self.report.unused)

    def _add_slots(self, plan: _Plan) -> None:
        owners = collections.ChainMap(plan.owners, self._owners)
        due = [(number, *slot) for number in plan.owners for slot in self._saved[number].slots]
        for place in plan.owners:
            due += self._slots_by_variable.get(place, ())
        for number, place, name, slot in dict.fromkeys(due):
            optimizer, variable = owners.get(number), owners.get(place)
            if (
                isinstance(optimizer, Optimizer)
                and isinstance(variable, Variable)
                and self._saved[slot].key
                and name in (slots := optimizer._slots(variable))
            ):
                plan.values.append((slots[name], slot))

    def _carry_out(self, plan: _Plan, is_first: bool = False) -> None:
        assert self._reader is not None
        assignments: dict[int, tuple[str, _native.Variable]] = {}
        try:
            self._add_slots(plan)
            for variable, number in plan.values:
                # A variable takes the first of its values, and none after a later restore's.
                if variable._restored_by < self._serial:
                    assignments.setdefault(
                        id(variable), (self._saved[number].key, variable._native)
                    )
            with _context.init_scope():
                self._reader.restore([*assignments.values()])
        except errors.InvalidArgumentError as error:
            raise ValueError(error.message) from None

        for variable, number in plan.values:
            variable._restored_by = max(variable._restored_by, self._serial)
            self.restored[id(variable)] = variable
            self.report.left_out.pop(id(variable), None)
            self.report.unused.discard(self._saved[number].key)
        self.has_match |= any(number for _, number in plan.objects)
        if not self.report.unused:
            self._reader = None
            return
        self._modules.update(item for item in plan.objects.items() if isinstance(item[1], Module))
        self._owners.update(plan.owners)
        for number, owner in plan.owners.items():
            if isinstance(owner, Optimizer) and _objects.TRAINED in self._saved[number].children:
                _watch.watch(owner, (self._layout, number), functools.partial(self._build, number))
        if is_first:
            self._with_values = self._find_unused()
        for (holder, number), children in plan.waiting:
            absent = {name: child for name, child in children.items() if child in self._with_values}
            if not absent:
                continue
            indices = [int(name) for name in absent if name.isdecimal()]
            wait = _Wait(self, absent, max(indices, default=-1) + 1)
            _watch.watch(holder, (self._layout, number), wait)


def _some(names: list[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")


class RestoreStatus:
    """Tells how much of a checkpoint has been restored so far. Each method returns it.

    Unless `expect_partial` has been called, a warning names the variables that got no value when
    this object goes, and another the values that no variable took when none can come any more.
    """

    def __init__(self, root: Root, path: str | None) -> None:
        self._root = root
        self._restoration = None if path is None else _Restoration(path)
        if self._restoration is None:
            return
        try:
            self._restoration.start(root)
        except BaseException:
            self.expect_partial()
            raise
        weakref.finalize(self, self._restoration.report.warn_of_left_out)

    def expect_partial(self) -> Self:
        """Silences the warnings."""
        if self._restoration is not None:
            self._restoration.report.is_quiet = True
        return self

    def assert_nontrivial_match(self) -> Self:
        """Raises unless something besides the root has matched a saved object."""
        restoration = self._require_checkpoint()
        if not restoration.has_match:
            raise AssertionError(f"nothing but the root matches {restoration.report.path}")
        return self

    def assert_existing_objects_matched(self) -> Self:
        """Raises unless each variable that exists by now has had a value."""
        restoration = self._require_checkpoint()
        if left_out := restoration.left_out(_objects.walk(self._root)):
            raise AssertionError(restoration.report.about_left_out(left_out.values()))
        return self

    def assert_consumed(self) -> Self:
        """Raises unless, besides that, each value has found a variable."""
        report = self.assert_existing_objects_matched()._require_checkpoint().report
        if report.unused:
            raise AssertionError(report.about_unused())
        return self

    def _require_checkpoint(self) -> _Restoration:
        if self._restoration is None:
            raise AssertionError("no checkpoint was given")
        return self._restoration
