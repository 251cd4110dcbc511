"""Checkpoints of Python objects. test/oracle exchanges them with TensorFlow."""

import collections
import copy
import dataclasses
import gc
import pickle
import shutil
import sys
import types
import weakref
from pathlib import Path

import pytest

import tfkiln as tf

pytestmark = pytest.mark.filterwarnings("error")

Checkpoint = tf.train.Checkpoint
Pair = collections.namedtuple("Pair", "first second")


@dataclasses.dataclass
class Box:
    item: object


class Slotted(tf.Module):
    __slots__ = ("item",)

    def __init__(self, item):
        self.item = item


def module(**attributes):
    made = tf.Module()
    for name, value in attributes.items():
        setattr(made, name, value)
    return made


def left_in(folder):
    return sorted(path.stem for path in folder.glob("*.index"))


@pytest.fixture
def write(tmp_path):
    return lambda **contents: Checkpoint(**contents).write(tmp_path / "run")


class Training:
    def __init__(self):
        self.model = module(w=tf.Variable([1.0, -1.0]), b=tf.Variable(2.0))
        self.optimizer = tf.optimizers.Adam(0.1)
        self.checkpoint = Checkpoint(model=self.model, optimizer=self.optimizer)

    def step(self):
        self.optimizer.apply_gradients([(v * v - 3, v) for v in self.model.variables])
        return [v.numpy().tolist() for v in self.model.variables]


# Saving


@pytest.mark.parametrize(
    "hold",
    [
        lambda v: [[v]],
        lambda v: Pair(0, v),
        lambda v: {1: v},
        lambda v: collections.defaultdict(list, a=v),
        lambda v: collections.deque([v]),
        lambda v: collections.UserDict(a=v),
        lambda v: types.SimpleNamespace(a=v),
        Box,
        Slotted,
    ],
)
def test_a_container_is_saved_and_restored(write, hold):
    variable = tf.Variable(0)
    path = write(model=module(held=hold(tf.Variable(7))))
    Checkpoint(model=module(held=hold(variable))).restore(path).assert_consumed()
    assert int(variable) == 7


@pytest.mark.parametrize(
    ("hold", "complaint"),
    [
        (lambda v: {1: v, "1": tf.Variable(8)}, "both be 'model/held/1'"),
        (lambda v: {v.ref()}, "a set"),
        (lambda v: frozenset([module(v=v)]), "a set"),
        (lambda v: {object(): v}, "use a string"),
        (lambda v: v.handle, "resource"),
        (
            lambda _: tf.raw_ops.MutableHashTableV2(key_dtype="int32", value_dtype="int32"),
            "resource",
        ),
    ],
)
def test_what_would_be_lost_is_refused(tmp_path, hold, complaint):
    model = module(held=hold(tf.Variable(7)))
    with pytest.raises(ValueError, match=complaint):
        Checkpoint(model=model).write(tmp_path / "run")
    with pytest.raises(ValueError, match=complaint.replace("model/", "")):
        tf.saved_model.save(model, tmp_path / "model", tf.function(lambda: tf.ones([]), []))
    assert not list(tmp_path.iterdir())


def test_a_set_may_hold_what_is_saved_anyway(write):
    v, cycle = tf.Variable(7), []
    cycle += [cycle, v]
    path = write(model=module(frozen={v.ref()}, cycle=cycle, handle=v.handle))
    assert tf.train.load_variable(path, "model/cycle/1/.ATTRIBUTES/VARIABLE_VALUE") == 7


def test_a_variable_in_another_kind_of_object_is_named(write):
    class Teacher:
        def __init__(self):
            self.weights = [tf.Variable(1)]

    with pytest.warns(UserWarning, match="model/teacher/weights/0"):
        write(model=module(teacher=Teacher()))


def test_a_name_cannot_be_taken_twice():
    with pytest.raises(ValueError, match="'a'"):
        Checkpoint(module(a=tf.Variable(1)), a=tf.Variable(2))
    with pytest.raises(ValueError, match="save_counter"):
        Checkpoint(save_counter=tf.Variable(2))


# Restoring


def test_training_resumes_exactly(tmp_path):
    first, second = Training(), Training()
    first.step()
    first.optimizer.learning_rate = 0.5
    second.checkpoint.restore(first.checkpoint.save(tmp_path / "run")).assert_consumed()
    assert [second.step(), second.step()] == [first.step(), first.step()]


@pytest.mark.parametrize("is_built", [False, True])
def test_an_optimiser_resumes_from_a_checkpoint_of_its_own(tmp_path, is_built):
    first, second = Training(), Training()
    first.step()
    if is_built:
        second.optimizer.build(second.model.variables)
    for part in "model", "optimizer":
        path = Checkpoint(part=getattr(first, part)).write(tmp_path / part)
        Checkpoint(part=getattr(second, part)).restore(path).expect_partial()
    assert second.step() == first.step()


def test_the_files_of_version_0_1_are_restored_whole(tmp_path):
    """That kept slots under keys that its object graph lacked, and wrote no timestamps."""
    shutil.copytree(Path(__file__).parent / "Inputs/run-0.1", tmp_path, dirs_exist_ok=True)
    first, second = Training(), Training()
    first.step()
    second.checkpoint.more = {1: Pair(tf.Variable("x"), second.model.b), "a.b/c": tf.Variable(0)}
    manager = tf.train.CheckpointManager(second.checkpoint, tmp_path, max_to_keep=1)
    second.checkpoint.restore(manager.latest_checkpoint).assert_consumed()
    more = second.checkpoint.more
    assert (more[1].first.numpy(), int(more["a.b/c"])) == (b"text", 7)
    assert tf.nest.flatten(second.step()) == pytest.approx(tf.nest.flatten(first.step()))
    manager.save()
    assert left_in(tmp_path) == ["ckpt-1", "ckpt-2"]


def test_any_path_leads_to_a_shared_variable(write):
    shared, found = tf.Variable(7), [tf.Variable(0), tf.Variable(0)]
    path = write(a=shared, b=module(c=Pair(shared, 0)))
    Checkpoint(b=module(c=Pair(found[0], 0))).restore(path).assert_consumed()
    Checkpoint(a=found[1]).restore(path).assert_consumed()
    assert list(map(int, found)) == [7, 7]


def test_what_is_left_out_is_named(write):
    path = write(a=tf.Variable(1), b=tf.Variable(2))
    target = Checkpoint(a=tf.Variable(0), c=tf.Variable(3))
    with pytest.warns(UserWarning, match="gave no value to c$"):
        target.restore(path)
    assert (int(target.a), int(target.c)) == (1, 3)
    with pytest.warns(UserWarning, match="b/.ATTRIBUTES"):
        del target


def test_a_status_tells_how_much_has_matched(write):
    path = write(a=tf.Variable(1), b=tf.Variable(2))
    target = Checkpoint()
    status = target.restore(path).expect_partial()
    checks = "assert_nontrivial_match", "assert_existing_objects_matched", "assert_consumed"

    def passes(check):
        try:
            return getattr(status, check)() is status
        except AssertionError:
            return False

    assert list(map(passes, checks)) == [False, True, False]
    for name, expected in ("a", [1, 1, 0]), ("b", [1, 1, 1]), ("c", [1, 0, 0]):
        setattr(target, name, tf.Variable(0))
        assert list(map(passes, checks)) == expected
    status = target.restore(None).expect_partial()
    assert not any(map(passes, checks))


def test_matching_nothing_is_an_error(tmp_path):
    path = Checkpoint(model=module(w=tf.Variable(1))).save(tmp_path / "run")
    for target in Checkpoint(model=module(v=tf.Variable(0))), Checkpoint(modle=tf.Module()):
        with pytest.raises(tf.errors.NotFoundError, match="model/w"):
            target.restore(path)
        assert int(target.save_counter) == 0


def test_a_value_that_does_not_fit_fails_the_whole_restore(write):
    path = write(a=tf.Variable(1), b=tf.Variable([2]))
    target = Checkpoint(a=tf.Variable(0), b=tf.Variable(0))
    with pytest.raises(ValueError, match="b/"):
        target.restore(path)
    assert int(target.a) == 0


# Restoring what comes later


@pytest.mark.parametrize(
    ("empty", "add"),
    [
        (list, lambda items, v: items.append(v)),
        (list, lambda items, v: items.extend(iter([v]))),
        (list, lambda items, v: items.__iadd__([v])),
        (list, lambda items, v: items.insert(0, v)),
        (lambda: [None], lambda items, v: items.__setitem__(-1, v)),
        (list, lambda items, v: items.__setitem__(slice(None), [v])),
        (dict, lambda items, v: items.__setitem__(0, v)),
        (dict, lambda items, v: items.setdefault("0", v)),
        (collections.OrderedDict, lambda items, v: items.update({"0": v})),
        (collections.defaultdict, lambda items, v: items.__ior__({"0": v})),
        (type("Layers", (list,), {}), lambda items, v: items.append(v)),
        (tf.Module, lambda holder, v: setattr(holder, "0", v)),
    ],
)
def test_a_variable_gets_its_value_as_it_joins(write, empty, add):
    holder, late = empty(), tf.Variable(0)
    kind, read = type(holder), tf.function(lambda: late + 0)
    status = Checkpoint(items=holder).restore(write(items=[tf.Variable(7)]))
    assert int(read()) == 0
    add(holder, late)
    assert int(read()) == 7
    assert type(holder) is kind
    status.assert_consumed()


def test_a_list_that_is_filled_from_the_front_waits_until_it_is_whole(write):
    items = []
    Checkpoint(items=items).restore(write(items=[tf.Variable(1), tf.Variable(2)]))
    for _ in range(2):
        items.insert(0, tf.Variable(0))
    assert list(map(int, items)) == [1, 2]


def test_a_list_may_be_replaced_but_a_new_module_keeps_its_values(write):
    path = write(model=module(layers=[tf.Variable(7)], head=module(w=tf.Variable(8))))
    model = module(layers=[], head=tf.Module())
    Checkpoint(model=model).restore(path).expect_partial()
    model.layers, model.head = [tf.Variable(0)], module(w=tf.Variable(1))
    assert (int(model.layers[0]), int(model.head.w)) == (7, 1)


def test_what_waits_can_be_copied_and_is_not_kept_alive(write):
    model = module(items=[1], named={"a": 1})
    path = write(model=module(items=[1, tf.Variable(1)], named={"b": tf.Variable(1)}))
    Checkpoint(model=model).restore(path).expect_partial()
    tf.nest.assert_same_structure([model.items, model.named], [[0], {"a": 0}])
    for other in copy.deepcopy(model), pickle.loads(pickle.dumps(model)):
        assert vars(other) == vars(model) and type(other.items) is list
    model.items.append(model)
    alive = weakref.ref(model)
    del model
    gc.collect()
    assert alive() is None


def test_the_newest_restore_wins(tmp_path):
    model = tf.Module()
    Checkpoint(model).restore(
        Checkpoint(a=tf.Variable(1), b=tf.Variable(1)).write(tmp_path / "old")
    )
    Checkpoint(model).restore(Checkpoint(a=tf.Variable(2)).write(tmp_path / "new"))
    model.a, model.b = tf.Variable(0), tf.Variable(0)
    assert (int(model.a), int(model.b)) == (2, 1)


def test_a_late_value_outlasts_its_files(tmp_path):
    manager = tf.train.CheckpointManager(Checkpoint(v=tf.Variable(7)), tmp_path, max_to_keep=1)
    target = Checkpoint()
    target.restore(manager.save())
    manager.save()
    target.v = tf.Variable(0)
    assert int(target.v) == 7


def test_a_variable_created_in_a_trace_is_restored(tmp_path):
    class Counter(tf.Module):
        @tf.function
        def __call__(self):
            if not hasattr(self, "v"):
                self.v = tf.Variable(0)
            return self.v.assign_add(1)

    first, second = Counter(), Counter()
    first(), first()
    status = Checkpoint(second).restore(Checkpoint(first).save(tmp_path / "a"))
    assert int(second()) == 3
    status.assert_consumed()


class Lazy(tf.Module):
    def __init__(self):
        self.layers = []

    def step(self, optimizer):
        if not self.layers:
            self.w = tf.Variable([1.0, 2.0])
            self.layers.append(tf.Variable([3.0, 4.0]))
        optimizer.apply_gradients([(v * v, v) for v in self.variables])
        return [v.numpy().tolist() for v in self.variables]


def test_late_variables_get_their_values_and_slots(tmp_path):
    first, second = ((Lazy(), tf.optimizers.SGD(0.01, 0.9)) for _ in range(2))
    Lazy.step(*first)
    path = Checkpoint(all=first).save(tmp_path / "run")
    status = Checkpoint(all=second).restore(path)
    assert Lazy.step(*second) == Lazy.step(*first)
    status.assert_consumed()
    second[0].extra = tf.Variable(0.0)
    with pytest.raises(AssertionError, match="all/0/extra"):
        status.assert_consumed()


def test_a_late_optimiser_gets_its_slots(tmp_path):
    first, second = Training(), Training()
    first.step()
    target = Checkpoint(model=second.model)
    status = target.restore(first.checkpoint.save(tmp_path / "run"))
    target.optimizer = second.optimizer
    status.assert_consumed()
    assert second.step() == first.step()


def test_a_checkpoint_and_its_root_take_late_attributes(write):
    root = tf.Module()
    checkpoint = Checkpoint(root)
    checkpoint.restore(write(a=tf.Variable(1), b=tf.Variable(2)))
    checkpoint.a = first = tf.Variable(0)
    del checkpoint
    root.b = tf.Variable(0)
    assert (int(first), int(root.b)) == (1, 2)


def test_each_late_variable_costs_the_same(write):
    def fill(model, count, value):
        for i in range(count):
            setattr(model, f"v{i}", tf.Variable(value))
            model.layers.append(module(parent=model, w=tf.Variable(value)))
            model.optimizer.build([model.layers[-1].w])
        return model

    def lines_run(count):
        first, second = (module(layers=[], optimizer=tf.optimizers.Adam()) for _ in range(2))
        status = Checkpoint(model=second).restore(write(model=fill(first, count, 7.0)))
        events = []

        def trace(*_):
            events.append(None)
            return trace

        sys.settrace(trace)
        try:
            fill(second, count, 0.0)
        finally:
            sys.settrace(None)
        status.assert_consumed()
        return len(events)

    assert lines_run(200) < 11 * lines_run(20)


# Managers


def test_a_manager_keeps_the_newest_and_goes_on_from_another(tmp_path):
    checkpoint = Checkpoint(v=tf.Variable(1))
    manager = tf.train.CheckpointManager(checkpoint, tmp_path, max_to_keep=2)
    assert manager.restore_or_initialize() is None
    for _ in range(3):
        manager.save()
    assert left_in(tmp_path) == ["ckpt-2", "ckpt-3"]
    manager = tf.train.CheckpointManager(checkpoint, f"{tmp_path}/.", max_to_keep=2)
    assert Path(manager.restore_or_initialize()) == tmp_path / "ckpt-3"
    manager.save(2), manager.save(4)
    assert left_in(tmp_path) == ["ckpt-2", "ckpt-4"]
    assert (tmp_path / "checkpoint").read_text().count("all_model_checkpoint_timestamps") == 2


def test_a_manager_leaves_what_is_not_its_own(tmp_path):
    checkpoint = Checkpoint(v=tf.Variable(1))
    checkpoint.save(tmp_path / "ann's")
    assert tf.train.latest_checkpoint(tmp_path) == str(tmp_path / "ann's-1")
    manager = tf.train.CheckpointManager(checkpoint, tmp_path, max_to_keep=1)
    manager.save(), checkpoint.save(tmp_path / "ckpt"), manager.save()
    assert left_in(tmp_path) == ["ann's-1", "ckpt-3", "ckpt-4"]


def test_a_state_file_cannot_have_another_folder_emptied(tmp_path):
    checkpoint = Checkpoint(v=tf.Variable(1))
    for name in "other/a", "run/a", "run/old":
        checkpoint.write(tmp_path / name)
    (tmp_path / "run/checkpoint").write_text(
        "model_checkpoint_path: 'old' all_model_checkpoint_paths: ['old', '../other/a'] "
        "all_model_checkpoint_timestamps: [5, 9] last_preserved_timestamp: 5"
    )
    tf.train.CheckpointManager(checkpoint, tmp_path / "run", max_to_keep=1).save()
    assert (left_in(tmp_path / "other"), left_in(tmp_path / "run")) == (
        ["a"],
        ["a", "ckpt-1", "old"],
    )


def test_a_manager_does_not_start_afresh_over_a_damaged_run(tmp_path):
    checkpoint = Checkpoint(v=tf.Variable(1))
    (tmp_path / "checkpoint").write_text("model_checkpoint_path: 'ckpt-9'")
    with pytest.raises(tf.errors.NotFoundError, match="ckpt-9"):
        tf.train.CheckpointManager(checkpoint, tmp_path, 1).restore_or_initialize()
    (tmp_path / "checkpoint").write_text("model_checkpoint_path: 'ckp")
    with pytest.raises(tf.errors.DataLossError, match="mend"):
        tf.train.CheckpointManager(checkpoint, tmp_path, 1)


@pytest.mark.parametrize("size", [1, 3])
def test_a_new_head_does_not_take_the_old_ones_slots(tmp_path, size):
    old, optimizer = module(body=tf.Variable([1.0]), head=tf.Variable([1.0])), tf.optimizers.Adam()
    optimizer.apply_gradients([([1.0], old.body), ([50.0], old.head)])
    path = Checkpoint(model=old, optimizer=optimizer).save(tmp_path / "run")
    model, optimizer = module(body=tf.Variable([0.0])), tf.optimizers.Adam()
    Checkpoint(model=model, optimizer=optimizer).restore(path).expect_partial()
    model.new_head = tf.Variable([0.0] * size)
    optimizer.apply_gradients([([1.0], model.body), ([-1.0] * size, model.new_head)])
    assert (model.new_head.numpy() > 0).all()


def test_an_empty_module_does_not_excuse_matching_nothing(tmp_path):
    layers = [module(kernel=tf.Variable(1.0)) for _ in range(2)]
    path = Checkpoint(layers=layers).save(tmp_path / "run")
    with pytest.raises(tf.errors.NotFoundError, match="layers/0/w"):
        Checkpoint(layers=[module(w=tf.Variable(0.0)), module()]).restore(path)


def test_a_list_within_a_container_may_be_replaced_too(tmp_path):
    path = Checkpoint(parts=[[tf.Variable(7)], {"a": [tf.Variable(8)]}]).save(tmp_path / "run")
    parts = [[], {"a": []}]
    status = Checkpoint(parts=parts).restore(path)
    parts[0], parts[1]["a"] = [tf.Variable(0)], [tf.Variable(0)]
    status.assert_consumed()
    assert (int(parts[0][0]), int(parts[1]["a"][0])) == (7, 8)


def test_a_root_may_have_plain_data_under_a_name_of_the_checkpoint(tmp_path):
    path = Checkpoint(module(step=[]), step=tf.Variable(7)).save(tmp_path / "run")
    step = tf.Variable(0)
    Checkpoint(module(step=[]), step=step).restore(path).assert_consumed()
    assert int(step) == 7


def test_a_loaded_model_is_saved_with_what_holds_it(tmp_path):
    base = tf.saved_model.load(Path(__file__).parents[2] / "examples/digits/model")
    checkpoint = Checkpoint(model=module(base=base, head=tf.Variable(1)))
    bias = base.weights[1].numpy()
    path = checkpoint.save(tmp_path / "run")
    base.weights[1].assign(bias + 1)
    checkpoint.restore(path).assert_consumed()
    assert base.weights[1].numpy().tolist() == bias.tolist()


def test_a_manager_that_the_release_pickled_still_saves(tmp_path):
    manager = object.__new__(tf.train.CheckpointManager)
    vars(manager).update(
        checkpoint=Checkpoint(v=tf.Variable(1)),
        directory=str(tmp_path),
        _prefix=str(tmp_path / "step"),
        _max_to_keep=1,
    )
    manager = pickle.loads(pickle.dumps(manager))
    manager.save()
    assert [manager.save()] == manager.checkpoints == [str(tmp_path / "step-2")]
