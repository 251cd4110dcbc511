"""What `__tf_tracing_type__` returns."""

import abc

__all__ = ["TraceType"]


class TraceType(abc.ABC):
    """Arguments whose trace types are equal share a trace, which sees the first of them."""

    @abc.abstractmethod
    def __eq__(self, other: object) -> bool: ...

    @abc.abstractmethod
    def __hash__(self) -> int: ...
