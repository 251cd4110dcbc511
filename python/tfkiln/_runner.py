"""What `eval` and `run` need of a `compat.v1.Session`, and each thread's default one."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator, Mapping
from typing import Any, Protocol


class Runner(Protocol):
    def run(self, fetches: Any, feed_dict: Mapping[Any, Any] | None = None) -> Any: ...


class _Thread(threading.local):
    default: Runner | None = None


_thread = _Thread()


@contextlib.contextmanager
def as_default(session: Runner) -> Iterator[None]:
    outer, _thread.default = _thread.default, session
    try:
        yield
    finally:
        _thread.default = outer


def given_or_default(given: Runner | None) -> Runner:
    session = given or _thread.default
    if session is None:
        raise ValueError("there is no default session; use a `with` block, or pass session=")
    return session
