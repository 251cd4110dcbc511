"""Eager sessions, and the environment in which each thread builds its ops."""

from __future__ import annotations

import atexit
import contextlib
import enum
import os
import sys
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Self

from tfkiln import _native, errors


class DevicePlacementPolicy(enum.IntEnum):
    """What happens to an input that is on another device than its op."""

    EXPLICIT = 0
    WARN = 1
    SILENT = 2
    SILENT_FOR_INT32 = 3


class ResourceCleanupStrategy(enum.IntEnum):
    """When the memory of a tensor is released, once nothing refers to it."""

    IN_BACKGROUND = 0
    ON_SAFE_POINTS = 1
    ON_SESSION_CLOSE = 2


class Statistics(NamedTuple):
    live_bytes: int
    spare_bytes: int
    compilations: int
    compile_time_ms: float
    kernels: int


class EagerSession(_native.EagerSession):
    """A place where ops run as they are built, and which owns their tensors and variables.

    In a `with` block, this thread's new tensors belong to it, and at the end it waits for its
    queued ops and closes.
    """

    def __init__(
        self,
        *,
        async_: bool = False,
        device_placement_policy: DevicePlacementPolicy = DevicePlacementPolicy.SILENT,
        resource_cleanup_strategy: ResourceCleanupStrategy = ResourceCleanupStrategy.ON_SAFE_POINTS,
        threads: int = 0,
        allow_soft_placement: bool = True,
        log_device_placement: bool = False,
        timeout_ms: float | None = None,
        allow_read: Iterable[str | os.PathLike[str]] = (),
        allow_write: Iterable[str | os.PathLike[str]] = (),
        precision: str = "f32",
    ) -> None:
        if isinstance(allow_read, str) or isinstance(allow_write, str):
            raise TypeError("allow_read and allow_write are lists of folders")
        super().__init__(
            async_,
            DevicePlacementPolicy(device_placement_policy).value,
            ResourceCleanupStrategy(resource_cleanup_strategy).value,
            threads,
            allow_soft_placement,
            log_device_placement,
            timeout_ms,
            [os.fspath(folder) for folder in allow_read],
            [os.fspath(folder) for folder in allow_write],
            precision,
        )
        self._is_async = async_
        self._is_closed = False
        self._scopes = contextlib.ExitStack()
        if async_:
            _async_sessions.add(self)
            # A forked worker of `multiprocessing` runs no `atexit` handler.
            if "multiprocessing" in sys.modules:
                from multiprocessing import parent_process, util

                if parent_process():
                    util.Finalize(self, _close_at_exit, [weakref.ref(self)], exitpriority=0)

    @staticmethod
    def get_default() -> EagerSession:
        """The session of the whole process, which is created when first needed."""
        if process.session is None:
            with contextlib.suppress(errors.FailedPreconditionError):
                EagerSession.init_default()
        assert process.session is not None
        return process.session

    @staticmethod
    def init_default(**options: Any) -> EagerSession:
        """Creates that session with these options. It must come before the first tensor."""
        with process.lock:
            if process.session is not None:
                raise errors.FailedPreconditionError(
                    None, None, "the default session exists already; set its options sooner"
                )
            process.session = EagerSession(**options)
            return process.session

    def as_default(self) -> contextlib.AbstractContextManager[Self]:
        """Like a `with` block on the session itself, but leaves it open."""
        return entered(self)

    def close(self) -> None:
        """Runs the queued ops, and frees what the session owns.

        It then raises the error of a queued op, unless that has been raised before. Later use of
        the session's tensors raises FailedPreconditionError.
        """
        self._finish(only_effects=False)

    def _finish(self, only_effects: bool) -> None:
        if self is process.session:
            raise errors.FailedPreconditionError(None, None, "the default session cannot be closed")
        self._is_closed = True
        self._close(only_effects)

    def statistics(self) -> Statistics:
        return Statistics(*self._statistics())

    def __enter__(self) -> Self:
        return self._scopes.enter_context(self.as_default())

    def __exit__(self, kind: object, exception: BaseException | None, traceback: object) -> None:
        self._scopes.close()
        is_interrupted = isinstance(exception, KeyboardInterrupt)
        try:
            try:
                if not (self._is_closed or exception):
                    self.wait()
            except KeyboardInterrupt:
                is_interrupted = True
                raise
            finally:
                self._finish(only_effects=is_interrupted)
        except errors.OpError as error:
            if exception is None:
                raise
            exception.add_note(f"A queued op failed too: {error.message}")


_async_sessions = weakref.WeakSet[EagerSession]()


# Registered on import, it runs after the program's own handlers, which may still use a session.
@atexit.register
def _close_all() -> None:
    for session in list(_async_sessions):
        _close_at_exit(weakref.ref(session))


def _close_at_exit(reference: weakref.ref[EagerSession]) -> None:
    if session := reference():
        try:
            session._close(isinstance(getattr(sys, "last_value", None), KeyboardInterrupt))
        except errors.OpError as error:
            print(f"error: {error.message}", file=sys.stderr)


class Trace:
    """What has happened so far while a function is traced."""

    def __init__(self) -> None:
        self.creates_variables = False
        self.random_ops = 0
        # How many branches and loops are being traced.
        self.depth = 0
        # Each gives what must last for one call, such as the elements of a dataset.
        self.feeders: list[Callable[[], contextlib.AbstractContextManager[None]]] = []


class _Process:
    lock = threading.Lock()
    session: EagerSession | None = None
    # The default graph, once eager execution has been disabled.
    graph: _native.Graph | None = None


class _Thread(threading.local):
    environment: _native.Environment | None = None
    trace: Trace | None = None
    # What the names of new ops and variables start with, and what a graph's new ops follow.
    prefix = ""
    predecessors: tuple[_native.Operation, ...] = ()
    # While it is a list, each variable that is read joins it.
    reads: list[Any] | None = None


process = _Process()
thread = _Thread()


@contextlib.contextmanager
def entered(environment: Any, trace: Trace | None = None) -> Iterator[Any]:
    outer = thread.environment, thread.trace
    thread.environment, thread.trace = environment, trace
    try:
        yield environment
    finally:
        thread.environment, thread.trace = outer


@contextlib.contextmanager
def scoped(prefix: str, predecessors: Iterable[_native.Operation]) -> Iterator[None]:
    outer = thread.prefix, thread.predecessors
    thread.prefix, thread.predecessors = prefix, tuple(predecessors)
    owner, scope = thread.environment or process.graph, None
    if isinstance(owner, _native.Graph):
        scope = _native.GraphScope(owner, prefix, list(thread.predecessors))
    try:
        yield
    finally:
        thread.prefix, thread.predecessors = outer
        if scope:
            scope.exit()


@contextlib.contextmanager
def init_scope() -> Iterator[None]:
    """The ops of a `with` block are outside any trace, tape, branch or control dependency."""
    scope = _native.Untraced()
    try:
        with entered(thread.environment), scoped(thread.prefix, ()):
            yield
    finally:
        scope.exit()


@contextlib.contextmanager
def in_part() -> Iterator[None]:
    """For while a branch or a loop is traced."""
    trace = thread.trace or Trace()
    trace.depth += 1
    try:
        yield
    finally:
        trace.depth -= 1


def environment() -> _native.Environment:
    """Where an op goes if none of its inputs is a tensor."""
    return thread.environment or process.graph or process.session or EagerSession.get_default()


def session() -> EagerSession:
    current = thread.environment
    return current if isinstance(current, EagerSession) else EagerSession.get_default()


def executing_eagerly() -> bool:
    """Whether ops run as they are built, rather than join a trace or a graph."""
    current = thread.environment or process.graph
    return thread.trace is None and not isinstance(current, _native.Graph)


def is_symbolic(owner: _native.Environment) -> bool:
    return thread.trace is not None or isinstance(owner, _native.Graph)


@contextlib.contextmanager
def device(device_name: str | None) -> Iterator[None]:
    """Asks for a device, such as "CPU:0" or "/GPU:0", for the ops in a `with` block."""
    scope = _native.DeviceScope()
    scope.enter(getattr(device_name, "name", device_name) or "")
    try:
        yield
    finally:
        scope.exit()
