"""Threads, signals and forks. A fault here hangs, so each case has a process of its own."""

import subprocess
import sys
import textwrap

import pytest

PRELUDE = """
import multiprocessing, os, signal, threading, time
import tfkiln as tf

def accumulator():
    return tf.raw_ops.ResourceConditionalAccumulator(dtype=tf.float32, shape=[1])

def take(handle):
    return tf.raw_ops.ResourceAccumulatorTakeGradient(
        handle=handle, num_required=1, dtype=tf.float32)

def give(handle):
    tf.raw_ops.ResourceAccumulatorApplyGradient(handle=handle, local_step=9, gradient=[7.0])

def press_ctrl_c_soon():
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()

signal.signal(signal.SIGINT, signal.default_int_handler)
"""


@pytest.fixture
def run(tmp_path):
    def run(source):
        script = tmp_path / "script.py"
        script.write_text(PRELUDE + textwrap.dedent(source))
        done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=300)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.split()

    return run


BLOCKED = {
    "op": "action = lambda: take(accumulator())",
    "loop": """
spin = tf.function(lambda x: tf.while_loop(lambda x: x > 0, lambda x: [x * 1.0], [x]))
spin(tf.constant(0.0))
action = lambda: spin(tf.constant(1.0))""",
    "session": """
with tf.Graph().as_default():
    taken = take(accumulator())
action = lambda: tf.compat.v1.Session(graph=taken.graph).run(taken)""",
}


@pytest.mark.parametrize("kind", BLOCKED)
def test_ctrl_c_stops_a_run_and_nothing_after_it(run, kind):
    source = """
for _ in range(2):
    try:
        press_ctrl_c_soon()
        action()
    except KeyboardInterrupt:
        print("stopped", int(tf.function(lambda x: x + 1)(tf.constant(1))))
"""
    assert run(BLOCKED[kind] + source) == ["stopped", "2"] * 2


def test_a_programs_own_handler_does_not_cancel_the_run(run):
    assert run("""
        signal.signal(signal.SIGINT, lambda *_: print("noted"))
        handle = accumulator()
        def later():
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.2)
            give(handle)
        threading.Timer(0.5, later).start()
        print(float(take(handle)[0]))
    """) == ["noted", "7.0"]


def test_a_blocked_daemon_thread_does_not_hold_up_the_exit(run):
    assert run("""
        handle = accumulator()
        give(handle), take(handle)
        threading.Thread(target=take, args=[handle], daemon=True).start()
        time.sleep(0.2)
        print("done")
    """) == ["done"]


def test_threads_share_variables_and_functions(run):
    assert run("""
        total = tf.Variable(0)
        bump = tf.function(lambda x: total.assign_add(x))
        def work():
            for _ in range(200):
                bump(tf.constant(1))
                total.assign_add(1)
        threads = [threading.Thread(target=work) for _ in range(4)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        print(int(total), bump.experimental_get_tracing_count())
    """) == ["1600", "1"]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_of_multiprocessing(run, method):
    assert run(f"""
        weights = tf.Variable(tf.ones([256, 256]))
        def work(x):
            return tf.reduce_max(tf.fill([256, 256], x) @ weights)
        def fail():
            tf.ones(2) + tf.ones(3)
        if __name__ == "__main__":
            print(int(work(tf.constant(1.0))))
            with multiprocessing.get_context("{method}").Pool(2) as pool:
                print(*map(int, pool.map(work, [tf.constant(2.0), tf.constant(3.0)])))
                try:
                    pool.apply(fail)
                except tf.errors.InvalidArgumentError:
                    print("failed")
    """) == ["256", "512", "768", "failed"]


def test_forked_workers_draw_their_own_random_numbers(run):
    assert (
        len(
            set(
                run("""
        def draw():
            print(int(tf.random.uniform([], 0, 2**60, tf.int64)), flush=True)
        draw()
        for _ in range(2):
            worker = multiprocessing.get_context("fork").Process(target=draw)
            worker.start()
            worker.join()
        draw()
    """)
            )
        )
        == 4
    )


def test_exit_waits_for_an_async_default_session(run, tmp_path):
    run(f"""
        tf.EagerSession.init_default(async_=True, allow_write=["{tmp_path}"])
        tf.raw_ops.WriteFile(filename="{tmp_path}/note", contents="text")
    """)
    assert (tmp_path / "note").read_text() == "text"


@pytest.mark.parametrize("ending", ["pass", "del session", "session.close()"])
def test_an_async_session_runs_its_writes_however_it_ends(run, tmp_path, ending):
    run(f"""
        def work(name):
            global session
            session = tf.EagerSession(async_=True, allow_write=["{tmp_path}"])
            with session.as_default():
                text = tf.raw_ops.AsString(input=tf.constant(6) + 1)
                tf.raw_ops.WriteFile(filename="{tmp_path}/" + name, contents=text)
            del text
            {ending}
        worker = multiprocessing.get_context("fork").Process(target=work, args=["worker"])
        worker.start()
        worker.join()
        work("main")
    """)
    assert [(tmp_path / name).read_text() for name in ("main", "worker")] == ["7", "7"]


def test_ctrl_c_keeps_the_writes_that_were_queued(run, tmp_path):
    run(f"""
        try:
            with tf.EagerSession(async_=True, allow_write=["{tmp_path}"]):
                tf.raw_ops.WriteFile(filename="{tmp_path}/note", contents="text")
                raise KeyboardInterrupt
        except KeyboardInterrupt:
            pass
    """)
    assert (tmp_path / "note").read_text() == "text"


def test_ctrl_c_stops_the_compilation_of_a_pure_op(run):
    assert run("""
        os.environ["TFKILN_CACHE_MB"] = "0"
        session, x = tf.EagerSession.get_default(), tf.constant([[1.0]])
        def interrupt_once_it_listens():
            import ctypes
            handler = ctypes.PyDLL(None).PyOS_getsig
            handler.restype = ctypes.c_void_p
            usual = handler(signal.SIGINT)
            ready.set()
            while handler(signal.SIGINT) == usual:
                pass
            os.kill(os.getpid(), signal.SIGINT)
        ready = threading.Event()
        threading.Thread(target=interrupt_once_it_listens, daemon=True).start()
        ready.wait()
        try:
            tf.raw_ops.AddN(inputs=[x] * 3000)
        except KeyboardInterrupt:
            print(session.statistics().compilations, int((x + x)[0, 0]))
    """) == ["0", "2"]


IN_A_CHILD = """
def in_a_child(action):
    def report():
        try:
            action()
        except tf.errors.FailedPreconditionError as error:
            print("forked" in error.message)
    child = multiprocessing.get_context("fork").Process(target=report)
    child.start()
    child.join()
    print(child.exitcode, flush=True)
"""


def test_a_child_is_refused_its_parents_async_session(run):
    source = """
tf.EagerSession.init_default(async_=True)
x = tf.ones(2) + 1
x.numpy()
in_a_child(lambda: (x + x).numpy())
"""
    assert run(IN_A_CHILD + source) == ["True", "0"]


def test_a_child_is_refused_a_gpu_that_its_parent_has_started(run):
    source = """
os.environ["TFKILN_GPU"] = "sim"
with tf.EagerSession():
    x = tf.ones(99) + 1
    for action in lambda: x + x, x.numpy, tf.EagerSession:
        in_a_child(action)
    assert float(x[0]) == 2
del x
in_a_child(tf.EagerSession)
"""
    assert run(IN_A_CHILD + source) == ["True", "0"] * 4


def test_spare_memory_makes_way_for_a_tensor(run):
    assert run("""
        os.environ["TFKILN_MEMORY_MB"] = "40"
        for millions in 5, 6, 7:
            print(tf.fill([millions * 10**6], 1.0).shape[0] // 10**6)
    """) == ["5", "6", "7"]


def test_an_exit_handler_can_save_from_an_async_session(run, tmp_path):
    run(f"""
        import atexit
        @atexit.register
        def save():
            with session.as_default():
                tf.train.Checkpoint(v=v).write("{tmp_path}/last")
        session = tf.EagerSession(async_=True)
        with session.as_default():
            v = tf.Variable(7)
    """)
    assert (tmp_path / "last.index").exists()
