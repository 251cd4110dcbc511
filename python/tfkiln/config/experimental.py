"""Settings that scripts for TensorFlow often begin with."""

__all__ = ["set_memory_growth"]


def set_memory_growth(device: object, enable: bool) -> None:
    """Has no effect: a GPU's memory is always taken as it is needed."""
