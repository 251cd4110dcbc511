"""Shares memory with other libraries."""

from tfkiln import _context, _native
from tfkiln._tensor import Tensor, TensorLike, convert

__all__ = ["from_dlpack", "to_dlpack"]


def to_dlpack(tf_tensor: TensorLike) -> object:
    """A capsule that refers to the tensor's memory, which its consumer must not write to."""
    return convert(tf_tensor).__dlpack__()


def from_dlpack(dlcapsule: object) -> Tensor:
    """A tensor on the memory of a capsule, or of an object that has `__dlpack__`.

    As in TensorFlow, it shows what is later written there. The results of ops on it, and the
    variables that are assigned from it, do not.
    """
    owner = _context.environment()
    return Tensor(owner._constant(_native.Value.share(dlcapsule), ""), owner)
