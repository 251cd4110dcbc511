"""Base classes for users' own types."""

from tfkiln.types import experimental

__all__ = ["experimental"]
