"""A Keras file that holds code, reaches outside itself or is damaged gets an error that says so."""

import json
import shutil
import subprocess
import zipfile

import h5py
import keras
import numpy as np
import pytest


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    x = keras.Input([3], name="x")
    model = keras.Model(x, keras.layers.Dense(2, name="b")(keras.layers.Dense(3, name="a")(x)))
    for name in ["model.h5", "model.keras"]:
        model.save(folder / name)
    model.save_weights(folder / "alone.weights.h5")
    return folder


@pytest.fixture
def copy(saved, tmp_path):
    return shutil.copy(saved / "model.h5", tmp_path)


@pytest.fixture
def show(build):
    def run(path):
        command = [build / "bin/tf-model", "show", path]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    return run


@pytest.fixture
def refused(show):
    def check(path, *words):
        done = show(path)
        assert done.returncode == 1, done.stderr
        for word in [str(path), *words]:
            assert word in done.stderr

    return check


def edit_config(path, change):
    with h5py.File(path, "r+") as file:
        config = json.loads(file.attrs["model_config"])
        change(config["config"])
        file.attrs["model_config"] = json.dumps(config)


def replace_kernel(path, **options):
    with h5py.File(path, "r+") as file:
        del file["model_weights/a/a/kernel"]
        file.create_dataset("model_weights/a/a/kernel", dtype="f", **options)


def test_show_lists_the_layers(saved, show):
    lines = [line.split() for line in show(saved / "model.keras").stdout.splitlines()]
    assert ["a", "Dense", "12", "float32", "[?,3]"] in lines
    assert ["b", "float32", "[?,2]"] in lines
    assert ["parameters:", "20"] in lines


@pytest.mark.parametrize("name", ["model.keras", "model.h5"])
def test_all_python_code_is_named_at_once(name, refused, tmp_path):
    class Mine(keras.Layer):
        def call(self, x):
            return x

    def squash(x):
        return x

    layers = [
        keras.layers.Lambda(lambda x: x, name="first"),
        keras.Sequential([Mine(name="second")]),
        keras.layers.Dense(1, squash, name="third"),
    ]
    keras.Sequential([keras.Input([2]), *layers]).save(tmp_path / name)
    refused(tmp_path / name, "'first' (Lambda)", "'second' (Mine)", "'third'", "squash")


def test_a_class_that_borrows_a_name(refused, tmp_path):
    class ReLU(keras.Layer):
        def call(self, x):
            return -x

    keras.Sequential([keras.Input([2]), ReLU(name="own")]).save(tmp_path / "model.keras")
    refused(tmp_path / "model.keras", "'own' (ReLU)")


def test_weights_alone(saved, refused):
    refused(saved / "alone.weights.h5", "to_json", "--checkpoint")


def test_an_external_link(copy, saved, refused):
    with h5py.File(copy, "r+") as file:
        del file["model_weights/a"]
        file["model_weights/a"] = h5py.ExternalLink(str(saved / "model.h5"), "model_weights/a")
    refused(copy, "external link")


def test_external_storage(copy, refused, tmp_path):
    (tmp_path / "raw").write_bytes(bytes(36))
    replace_kernel(copy, shape=[3, 3], external=[(str(tmp_path / "raw"), 0, 36)])
    refused(copy, "external storage")


def test_a_filter_plug_in(copy, refused):
    replace_kernel(copy, data=np.zeros([3, 3]), compression="lzf")
    refused(copy, "filter plug-in")


def test_compressed_weights_are_read(copy, show):
    replace_kernel(copy, data=np.ones([3, 3]), compression="gzip", shuffle=True)
    assert "parameters: 20" in show(copy).stdout


def test_a_dataset_that_only_claims_its_size(copy, refused):
    replace_kernel(copy, shape=(1 << 20, 1 << 20), chunks=(64, 64))
    refused(copy, "50 times")


def test_an_archive_that_unpacks_too_far(saved, refused, tmp_path):
    with (
        zipfile.ZipFile(saved / "model.keras") as source,
        zipfile.ZipFile(tmp_path / "model.keras", "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        archive.writestr("config.json", source.read("config.json"))
        archive.writestr("model.weights.h5", bytes(100 << 20))
    refused(tmp_path / "model.keras", "50 times")


@pytest.mark.parametrize("name", ["model.keras", "model.h5"])
def test_truncation(name, saved, refused, tmp_path):
    whole = (saved / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) // 2])
    refused(tmp_path / name, "truncated")


def test_weights_that_do_not_suit_their_layer(copy, refused):
    edit_config(copy, lambda config: config["layers"][1]["config"].update(use_bias=False))
    refused(copy, "layer 'a' needs 1 weights", "has 2")


def test_a_layer_that_feeds_itself(copy, refused):
    def change(config):
        config["layers"][1]["inbound_nodes"][0]["args"][0]["config"]["keras_history"][0] = "b"

    edit_config(copy, change)
    refused(copy, "depends on itself")


def test_json_that_nests_too_deep(refused, tmp_path):
    (tmp_path / "model.json").write_text('{"class_name": "Sequential", "config": ' + "[" * 10**6)
    refused(tmp_path / "model.json", "200 deep")
