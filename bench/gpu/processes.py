"""Child processes that end by a deadline, which is a value of time.monotonic()."""

import contextlib
import os
import select
import signal
import subprocess
import tempfile
import time


class Failure(Exception):
    """Why there is no result."""


class OutOfTime(Failure):
    def __init__(self) -> None:
        super().__init__("skipped for lack of time")


class Child(contextlib.AbstractContextManager["Child"]):
    """A process that is read by lines. Leaving its context stops it, and what it has started."""

    def __init__(self, *command: object, deadline: float, **environment: str) -> None:
        if time.monotonic() >= deadline:
            raise OutOfTime
        self.errors = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self.process = subprocess.Popen(
            [str(word) for word in command],
            # Unbuffered, so that select sees all that is unread.
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            env=os.environ | environment,
            start_new_session=True,
        )

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def stop(self) -> None:
        if not self.errors.closed:
            with self.errors, self.process, contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)

    def wake(self) -> None:
        assert self.process.stdin
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.write(b"\n")

    def read_line(self, deadline: float) -> str:
        """The next line, or nothing if the process has succeeded."""
        assert self.process.stdout
        if not select.select([self.process.stdout], [], [], max(0, deadline - time.monotonic()))[0]:
            raise OutOfTime
        if line := self.process.stdout.readline():
            return line.decode(errors="replace")
        try:
            status = self.process.wait(max(1, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            raise OutOfTime from None
        if status:
            raise Failure(f"failed with status {status}: {self.complaint()}".rstrip(": "))
        return ""

    def complaint(self) -> str:
        self.errors.seek(0)
        lines = self.errors.read().strip().splitlines() or [""]
        # JAX and PyTorch follow an exception with advice on debugging.
        named = [line for line in lines if line.partition(":")[0].lower().endswith("error")]
        return (named or lines)[-1][:200]
