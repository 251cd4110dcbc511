"""Functions of images, whose last three axes are height, width and channels."""

from tfkiln import raw_ops
from tfkiln._tensor import Tensor, TensorLike

__all__ = ["adjust_contrast"]


def adjust_contrast(images: TensorLike, contrast_factor: TensorLike) -> Tensor:
    """Scales each float pixel's distance from the mean of its channel."""
    return raw_ops.AdjustContrastv2(images=images, contrast_factor=contrast_factor)
