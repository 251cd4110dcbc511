"""Saves a computation as a model, and holds tf-run to TensorFlow's eager result."""

import os
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from harness import coverage, dtypes
from harness.compare import EXACT, difference
from harness.draw import Const, describe

SECONDS_PER_RUN = 120


class Checker:
    """Each method checks one case. Arrays among its arguments are fed; a `Const` is not.

    A `reference` takes the same arguments and gives the expected result in the computation's
    stead. A case is expected to succeed, unless it is `invalid`: then TensorFlow must raise
    InvalidArgument, and tf-run must exit with status 1.
    """

    def __init__(self, tool, shape_modes, folder, draw, rerun):
        self.tool = tool
        self.shape_modes = shape_modes
        self.folder = folder
        self.draw = draw
        self.rerun = rerun

    def op(self, op, tolerance=EXACT, *, reference=None, invalid=False, **arguments):
        """Checks one op, given the keywords of `tf.raw_ops`."""
        function = getattr(tf.raw_ops, op)
        self._graph(function, (), arguments, tolerance, reference, invalid)

    def graph(self, function, *arguments, tolerance=EXACT, reference=None, invalid=False):
        """Checks a function of tensors, saved as a GraphDef with its function library."""
        self._graph(function, arguments, {}, tolerance, reference, invalid)

    def v1_graph(
        self, function, *feeds, tolerance=EXACT, invalid=False, rename=None, producer=None
    ):
        """Checks a function built with TensorFlow 1's control flow, against a session.

        `rename` maps op types to those that take their place in the saved graph. A `producer`
        is the version of a graph that is old enough to hold ops which have since been retired.
        """
        self.summary = summarise(function, feeds, {})
        tf.compat.v1.disable_control_flow_v2()
        try:
            with tf.Graph().as_default() as graph:
                if producer:
                    tf.import_graph_def(tf.compat.v1.GraphDef(versions={"producer": producer}))
                hidden = invalid or self.draw.chance()
                inputs = [
                    tf.compat.v1.placeholder(
                        x.dtype, [None] * x.ndim if hidden else x.shape, f"x{i}"
                    )
                    for i, x in enumerate(feeds)
                ]
                outputs = [tf.identity(y) for y in tf.nest.flatten(function(*inputs))]
        finally:
            tf.compat.v1.enable_control_flow_v2()

        saved = graph.as_graph_def()

        def run():
            with tf.compat.v1.Session(graph=graph) as session:
                results = session.run(outputs, dict(zip(inputs, feeds, strict=True)))
            return list(map(tf.constant, results))

        for node in saved.node:
            node.op = (rename or {}).get(node.op, node.op)
        model = self.folder / "model.pb"
        model.write_bytes(saved.SerializeToString())
        names = [y.op.name for y in outputs]
        self._compare([str(model)], feeds, names, self._evaluate(run, invalid), tolerance)

    def saved_model(self, function, variables, *feeds, tolerance=EXACT, steps=1, invalid=False):
        """Checks the last of `steps` calls of a function that uses variables."""

        def serve(*tensors):
            return {f"y{i}": y for i, y in enumerate(tf.nest.flatten(function(*tensors)))}

        def run_steps():
            for _ in range(steps):
                results = function(*map(tf.constant, feeds))
            return results

        self.summary = summarise(function, feeds, {})
        module = tf.Module()
        module.state = list(variables)
        signature = self._trace(serve, feeds, invalid)
        model = self.folder / "model"
        tf.saved_model.save(module, str(model), signatures=signature)
        outputs = [f"y{i}" for i in range(len(signature.structured_outputs))]
        expected = self._evaluate(run_steps, invalid)
        flags = ["--steps", str(steps)] if steps > 1 else []
        self._compare([str(model), *flags], feeds, outputs, expected, tolerance)

    def _graph(self, function, positional, keywords, tolerance, reference, invalid):
        leaves = tf.nest.flatten((positional, keywords))
        feeds = [leaf for leaf in leaves if isinstance(leaf, np.ndarray)]

        def call(target, tensors):
            remaining = iter(tensors)

            def bind(leaf):
                if isinstance(leaf, np.ndarray):
                    return next(remaining)
                return tf.constant(leaf.value) if isinstance(leaf, Const) else leaf

            args, kwargs = tf.nest.pack_sequence_as((positional, keywords), list(map(bind, leaves)))
            return tf.nest.flatten(target(*args, **kwargs))

        self.summary = summarise(function, positional, keywords)
        expected = self._evaluate(
            lambda: call(reference or function, map(tf.constant, feeds)), invalid
        )
        traced = self._trace(lambda *tensors: call(function, tensors), feeds, invalid)
        assert not traced.captured_inputs, "the function captures eager tensors"
        model = self.folder / "model.pb"
        model.write_bytes(traced.graph.as_graph_def().SerializeToString())
        outputs = [tensor.op.name for tensor in traced.outputs]
        self._compare([str(model)], feeds, outputs, expected, tolerance)

    def _evaluate(self, compute, invalid):
        """Returns the expected arrays, or None if the case is rightly refused."""
        try:
            results = [np.asarray(result.numpy()) for result in tf.nest.flatten(compute())]
        except tf.errors.InvalidArgumentError as error:
            results, verdict = None, f"says {error.message}"
        else:
            verdict = "accepts an invalid case"
        if invalid != (results is None):
            self._fail(f"the generator is at fault: TensorFlow {verdict}")
        return results

    def _trace(self, function, feeds, invalid):
        def trace(declare):
            specs = [
                tf.TensorSpec(declare(feed.shape), feed.dtype, name=f"x{i}")
                for i, feed in enumerate(feeds)
            ]
            return tf.function(function, autograph=False).get_concrete_function(*specs)

        # Known sizes would let TensorFlow refuse an invalid graph as it is built.
        if invalid or self.draw.chance():
            return trace(lambda shape: [None] * len(shape))
        return trace(lambda shape: shape)

    def _compare(self, model_arguments, feeds, outputs, expected, tolerance):
        command = [str(self.tool), *model_arguments]
        for i, feed in enumerate(feeds):
            np.save(self.folder / f"x{i}.npy", feed)
            command += ["--input", f"x{i}={self.folder}/x{i}.npy"]
        for name in outputs:
            command += ["--output", name]
        if expected is not None:
            expected = dict(zip(outputs, expected, strict=True))
            np.savez(self.folder / "expected.npz", **expected)

        problems = []
        for mode in self.shape_modes:
            result = self.folder / f"{mode}.npz"
            result.unlink(missing_ok=True)
            full_command = [*command, "--shapes", mode, "--save", str(result)]
            if problem := self._judge(full_command, result, expected, tolerance):
                problems.append(f"--shapes {mode}: {problem}\n$ {shlex.join(full_command)}")
        if problems:
            self._fail("\n".join(problems))
        coverage.note(Path(model_arguments[0]))

    def _judge(self, command, result, expected, tolerance):
        """Runs tf-run, and says what it did wrong, if anything."""
        try:
            done = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=SECONDS_PER_RUN,
                env=os.environ | {"TFKILN_CACHE_DIR": str(self.folder.parent / "cache")},
            )
        except subprocess.TimeoutExpired:
            return f"no result in {SECONDS_PER_RUN} s"
        status = 1 if expected is None else 0
        if done.returncode != status:
            return f"status {done.returncode}, expected {status}: {done.stderr.strip()[:2000]}"
        if expected is None:
            return "left a result file after failing" if result.exists() else None
        if not result.exists():
            return "succeeded, but saved no result"
        with np.load(result) as saved:
            if sorted(saved) != sorted(expected):
                return f"saved {sorted(saved)}, expected {sorted(expected)}"
            for name, want in expected.items():
                got = saved[name]
                if got.dtype.kind == "V" and got.itemsize == 2:
                    got = got.view(dtypes.BFLOAT16)
                if how := difference(got, want, tolerance):
                    return f"{name}: {how}"
        return None

    def _fail(self, message):
        pytest.fail(f"{message}\ncase: {self.summary}\n$ {self.rerun}", pytrace=False)


def summarise(function, positional, keywords):
    def show(value):
        if isinstance(value, list):
            return f"[{', '.join(map(show, value))}]"
        return describe(value) if isinstance(value, np.ndarray) else repr(value)

    words = [*map(show, positional), *(f"{key}={show(value)}" for key, value in keywords.items())]
    return f"{getattr(function, '__name__', function)}({', '.join(words)})"
