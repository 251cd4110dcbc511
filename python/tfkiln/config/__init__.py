"""Devices, and settings of the current eager session."""

from typing import NamedTuple

from tfkiln import _context
from tfkiln._function import Function
from tfkiln.config import experimental

__all__ = [
    "LogicalDevice",
    "PhysicalDevice",
    "experimental",
    "functions_run_eagerly",
    "list_logical_devices",
    "list_physical_devices",
    "run_functions_eagerly",
    "set_soft_device_placement",
]


class PhysicalDevice(NamedTuple):
    name: str
    device_type: str


class LogicalDevice(NamedTuple):
    name: str
    device_type: str


def _devices(device_type: str | None) -> list[list[str]]:
    """The type and the index of each."""
    found = [name.split(":")[-2:] for name in _context.session().devices()]
    return [device for device in found if device_type in (None, device[0])]


def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    return [PhysicalDevice(f"/physical_device:{t}:{i}", t) for t, i in _devices(device_type)]


def list_logical_devices(device_type: str | None = None) -> list[LogicalDevice]:
    return [LogicalDevice(f"/device:{t}:{i}", t) for t, i in _devices(device_type)]


def set_soft_device_placement(enabled: bool) -> None:
    """Whether an op may run on the CPU when its device is missing, as it may by default."""
    _context.session().set_soft_placement(enabled)


def run_functions_eagerly(run_eagerly: bool) -> None:
    """Makes every `tf.function` call its Python code, for debugging."""
    Function.run_eagerly = run_eagerly


def functions_run_eagerly() -> bool:
    return Function.run_eagerly
