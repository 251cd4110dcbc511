"""What is shared with NumPy, what is copied, and when it is freed."""

import copy
import ctypes
import gc
import pickle
import weakref
from pathlib import Path

import numpy as np
import pytest

import tfkiln as tf

NUMERIC = """bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64
complex64 complex128""".split()


def test_a_tensor_keeps_its_value_when_arrays_change():
    source = np.ones(3, np.float32)
    tensor = tf.constant(source)
    source[0] = 5
    tensor.numpy()[1] = 5
    assert tensor.numpy().tolist() == [1, 1, 1]


def test_asarray_shares_memory_and_is_read_only():
    tensor = tf.range(4.0)
    first, second = np.asarray(tensor), np.asarray(tensor)
    assert np.shares_memory(first, second)
    assert not first.flags.writeable
    assert np.array(tensor).flags.writeable


def test_a_view_outlives_its_tensor_its_session_and_later_writes():
    with tf.EagerSession():
        variable = tf.Variable(tf.range(4.0) + 1)
        view = np.asarray(variable)
        for _ in range(3):
            variable.assign_add(tf.ones(4))
    del variable
    assert view.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("dtype", NUMERIC)
@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3)])
def test_dlpack_shares_both_ways(dtype, shape):
    source = np.ones(shape, dtype)
    tensor = tf.experimental.dlpack.from_dlpack(source)
    back = np.from_dlpack(tensor)
    assert (tensor.dtype.name, back.dtype, back.shape) == (dtype, source.dtype, shape)
    assert np.shares_memory(source, back) == bool(source.size)


def test_dlpack_takes_capsules_bfloat16_and_strided_arrays():
    dlpack = tf.experimental.dlpack
    halves = dlpack.from_dlpack(dlpack.to_dlpack(tf.constant([1.5], tf.bfloat16)))
    assert halves.dtype == tf.bfloat16 and float(halves[0]) == 1.5
    strided = np.arange(6).reshape(2, 3).T
    assert dlpack.from_dlpack(strided).numpy().tolist() == strided.tolist()
    with pytest.raises(TypeError, match="string"):
        dlpack.to_dlpack(tf.constant("a"))


def test_a_variable_never_writes_to_borrowed_memory():
    source = np.ones(4, np.float32)
    variable = tf.Variable(tf.experimental.dlpack.from_dlpack(source))
    variable.assign_add(tf.ones(4))
    assert source.tolist() == [1] * 4 and variable.numpy().tolist() == [2] * 4


@pytest.mark.parametrize("is_async", [False, True])
def test_nothing_made_from_borrowed_memory_changes_with_it(is_async):
    with tf.EagerSession(async_=is_async):
        source = np.ones(4, np.float32)
        tensor = tf.experimental.dlpack.from_dlpack(source)
        assigned = tf.Variable(tf.zeros(4))
        returned = tf.function(lambda x: (assigned.assign(x), x)[1])(tensor)
        made = [tf.Variable(tensor), tf.identity(tensor), tf.reshape(tensor, [2, 2]), tensor * 1]
        source[:] = 9
        assert [float(tf.reduce_max(x)) for x in (assigned, returned, *made)] == [1] * 6


def test_a_borrowed_axis_may_change():
    axis = np.zeros((), np.int32)
    borrowed = tf.experimental.dlpack.from_dlpack(axis)
    for axis[()], shape in enumerate([(3,), (2,)]):
        assert tf.raw_ops.Prod(input=tf.ones([2, 3], tf.uint16), axis=borrowed).shape == shape


@pytest.mark.parametrize("key", [np.s_[:, ::2], np.s_[::-1, 1:], np.s_[:0, ::2]])
def test_a_strided_capsule_is_copied(key):
    view = np.arange(12, dtype=np.int16).reshape(3, 4)[key]
    assert tf.experimental.dlpack.from_dlpack(view.__dlpack__()).numpy().tolist() == view.tolist()


@pytest.mark.parametrize("version", [None, (0, 8), (1, 0), (2, 0)])
@pytest.mark.parametrize("copy", [None, False, True])
def test_dlpack_copies_only_when_asked_to(version, copy):
    class Producer:
        def __dlpack__(self, **_):
            return tensor.__dlpack__(max_version=version, copy=copy, dl_device=(1, 0))

    tensor = tf.range(3.0)
    array = np.from_dlpack(Producer())
    assert array.tolist() == [0, 1, 2]
    assert np.shares_memory(array, np.asarray(tensor)) != bool(copy)


@pytest.mark.parametrize(("copy", "flags"), [(None, 0b01), (True, 0b10)])
def test_a_capsule_says_whether_it_is_read_only_or_a_copy(copy, flags):
    signature = ctypes.PYFUNCTYPE(
        ctypes.POINTER(ctypes.c_uint64), ctypes.py_object, ctypes.c_char_p
    )
    pointer = signature(("PyCapsule_GetPointer", ctypes.pythonapi))
    capsule = tf.range(3.0).__dlpack__(max_version=(1, 0), copy=copy)
    assert pointer(capsule, b"dltensor_versioned")[3] == flags


@pytest.mark.parametrize("version", [None, (1, 0)])
def test_dlpack_refuses_a_stream_or_another_device(version):
    with pytest.raises(ValueError, match="stream"):
        tf.ones(1).__dlpack__(max_version=version, stream=1)
    with pytest.raises(BufferError, match="CPU"):
        tf.ones(1).__dlpack__(max_version=version, dl_device=(2, 0))


def test_live_traces_take_no_mappings_of_their_own():
    def executable_mappings():
        return Path("/proc/self/maps").read_text().count(" r-xp ")

    def trace():
        function = tf.function(lambda x: tf.exp(x) + 1)
        assert float(function(tf.zeros([]))) == 2
        return function

    kept = [trace()]
    before = executable_mappings()
    kept += [trace() for _ in range(60)]
    del kept[::2]
    gc.collect()
    assert executable_mappings() - before < 5


def test_a_borrowed_array_is_released():
    source = np.ones(4)
    alive = weakref.ref(source)
    with tf.EagerSession():
        tensor = tf.experimental.dlpack.from_dlpack(source)
        del source
        assert alive() is not None and tensor.numpy().sum() == 4
    tf.experimental.dlpack.from_dlpack(np.ones(1))
    assert alive() is None


def test_graphs_and_modules_are_collected():
    class Model(tf.Module):
        @tf.function
        def __call__(self, x):
            return x * self.v

    with tf.Graph().as_default() as graph:
        tf.Variable(1.0)
    model = Model()
    model.v = tf.Variable(2.0)
    assert float(model(tf.ones([]))) == 2
    alive = [weakref.ref(graph), weakref.ref(model), weakref.ref(model.v)]
    del graph, model
    gc.collect()
    assert [reference() for reference in alive] == [None] * 3


def test_copies_of_a_variable_are_independent():
    variable = tf.Variable([1], trainable=False, name="v", dtype=tf.int64, shape=[None])
    for clone in [copy.deepcopy(variable), pickle.loads(pickle.dumps(variable))]:
        clone.assign([2, 3])
        assert (clone.name, clone.trainable, clone.dtype) == ("v:0", False, tf.int64)
    assert variable.numpy().tolist() == [1]
