"""Times the models under a peer, in processes of worker.py.

One compilation after another would take too long. So several workers compile at once, and when
all are ready or stopped, each is timed while the others wait.
"""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path

from networks import NETWORKS
from processes import Child, Failure

PEERS = {"jax": "jax.jit", "torch": "torch.compile"}
WORKER = Path(__file__).with_name("worker.py")
SECONDS_TO_TIME_ONE = 1.0
# The workers share the GPU's memory and the cores.
SHARING = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "TORCHINDUCTOR_COMPILE_THREADS": "2"}


def time_together(
    peer: str, models: list[Path], arguments: list[object], deadline: float
) -> Iterator[tuple[Path, float | Failure]]:
    ready_by = deadline - SECONDS_TO_TIME_ONE * len(models)
    with contextlib.ExitStack() as stack:
        workers: dict[Path, Child] = {}
        for model in models:
            try:
                if model.name not in NETWORKS:
                    raise Failure("skipped, since networks.py lacks it")
                command = sys.executable, WORKER, peer, model, *arguments
                workers[model] = stack.enter_context(Child(*command, deadline=ready_by, **SHARING))
            except Failure as failure:
                yield model, failure
        for model, worker in list(workers.items()):
            try:
                worker.read_line(ready_by)
            except Failure as failure:
                workers.pop(model).stop()
                yield model, failure
        for model, worker in workers.items():
            try:
                worker.wake()
                yield model, float(worker.read_line(deadline))
            except Failure as failure:
                yield model, failure
            worker.stop()


def time_peer(
    peer: str, models: list[Path], arguments: list[object], jobs: int, deadline: float
) -> Iterator[tuple[Path, float | Failure]]:
    """Each model's milliseconds, or why it has none. `arguments` end the worker's command."""
    for first in range(0, len(models), jobs):
        yield from time_together(peer, models[first : first + jobs], arguments, deadline)
