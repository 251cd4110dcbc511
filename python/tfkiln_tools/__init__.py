"""Starts the tools that are inside the package, without the time that importing it takes."""

import os
import signal
import sys


def main() -> None:
    tool = os.path.basename(sys.argv[0])
    # Python ignores these, and the tool would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    packages = os.path.dirname(os.path.dirname(__file__))
    os.execv(os.path.join(packages, "tfkiln", "bin", tool), [tool, *sys.argv[1:]])
