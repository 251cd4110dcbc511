"""TensorFlow's Python API, on a compiler of its own: `import tfkiln as tf`."""

from tfkiln import _native, compat as compat
from tfkiln._api import *  # noqa: F403
from tfkiln._api import __all__ as __all__

__version__ = _native.version
