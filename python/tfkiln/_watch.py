"""Tells a restore when a module, an optimiser, a list or a dictionary gains an item.

While it is watched, a list or a dictionary has a subclass of its own class. It stays the same
object, so a change is seen whichever reference it is made through.
"""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any, SupportsIndex

from tfkiln import _native

# The new items with their attributes, indices or keys, or None if a list's items have moved.
Items = Sequence[tuple[Any, Any]] | None
# Takes the holder and its new items, and returns whether to go on listening.
Listener = Callable[[Any, Items], bool]

# By the id of the holder, and then by tag, oldest first.
_LISTENERS: dict[int, dict[Hashable, Listener]] = {}


def watch(holder: object, tag: Hashable, listener: Listener) -> None:
    """Replaces any listener of that tag. It must not refer to `holder`, or that would never go."""
    if id(holder) not in _LISTENERS:
        if not isinstance(holder, list | dict):
            weakref.finalize(holder, _LISTENERS.pop, id(holder), None)
        elif not isinstance(holder, _Watched):
            _native.set_class(holder, _watched_class(type(holder)))
    listeners = _LISTENERS.setdefault(id(holder), {})
    listeners.pop(tag, None)
    listeners[tag] = listener


def listener_of(holder: object, tag: Hashable) -> Listener | None:
    return _LISTENERS.get(id(holder), {}).get(tag)


def announce(holder: object, items: Items) -> None:
    listeners = _LISTENERS.get(id(holder))
    if not listeners:
        return
    for tag, listener in reversed(list(listeners.items())):
        if not listener(holder, items):
            listeners.pop(tag, None)
    if not listeners and isinstance(holder, _Watched):
        del _LISTENERS[id(holder)]
        _native.set_class(holder, holder.__class__)


class _Watched:
    """Passes for the plain class, and so do its copies and pickles."""

    __slots__ = ()
    _plain: Any

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return cls._plain(*args, **kwargs)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return self._plain

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        watched = type(self)
        _native.set_class(self, self._plain)
        try:
            return self.__reduce_ex__(max(int(protocol), 2))
        finally:
            _native.set_class(self, watched)

    def __del__(self) -> None:
        _LISTENERS.pop(id(self), None)
        if finalise := getattr(self._plain, "__del__", None):
            finalise(self)


class _WatchedList(_Watched):
    __slots__ = ()

    def append(self: Any, item: Any) -> None:
        self._plain.append(self, item)
        announce(self, [(len(self) - 1, item)])

    def extend(self: Any, items: Any) -> None:
        start = len(self)
        self._plain.extend(self, items)
        announce(self, list(enumerate(self[start:], start)))

    def __iadd__(self, items: Any) -> Any:
        self.extend(items)
        return self

    def insert(self, index: int, item: Any) -> None:
        self._plain.insert(self, index, item)
        announce(self, None)

    def __setitem__(self: Any, index: int | slice, item: Any) -> None:
        self._plain.__setitem__(self, index, item)
        announce(self, None if isinstance(index, slice) else [(index % len(self), item)])


class _WatchedDict(_Watched):
    __slots__ = ()

    def __setitem__(self, key: Any, item: Any) -> None:
        self._plain.__setitem__(self, key, item)
        announce(self, [(key, item)])

    def setdefault(self, key: Any, default: Any = None) -> Any:
        item = self._plain.setdefault(self, key, default)
        announce(self, [(key, item)])
        return item

    def update(self, /, *args: Any, **kwargs: Any) -> None:
        items = dict(*args, **kwargs)
        self._plain.update(self, items)
        announce(self, list(items.items()))

    def __ior__(self, items: Any) -> Any:
        self.update(items)
        return self


@functools.cache
def _watched_class(plain: type) -> type:
    methods = _WatchedList if issubclass(plain, list) else _WatchedDict
    return type(plain.__name__, (methods, plain), {"__slots__": (), "_plain": plain})
