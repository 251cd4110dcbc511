"""What a terminal shows while a program is compiled."""

import os
import pty
import subprocess
import sys

SLOW = """
import time
import tfkiln as tf

steps = 400
while True:
    def chain(x):
        for i in range(steps):
            x = tf.tanh(x @ tf.ones([x.shape[1], 1 + (i * 7 + steps) % 61]))
        return x
    chain = tf.function(chain).get_concrete_function(tf.TensorSpec([3, 5]))
    start = time.monotonic()
    chain(tf.ones([3, 5]))
    if time.monotonic() - start > 2:
        break
    steps *= 2
"""


def test_a_long_compilation_shows_its_time_and_erases_that():
    ours, theirs = pty.openpty()
    environment = os.environ | {"TFKILN_CACHE_MB": "0"}
    subprocess.run([sys.executable, "-c", SLOW], stderr=theirs, env=environment, check=True)
    os.close(theirs)
    shown = os.read(ours, 4096)
    os.close(ours)
    assert b"\rtfkiln: compiling, 1 s" in shown
    assert shown.endswith(b"\r\x1b[K")
