"""Lookup tables, in sessions, since the older ops do not run eagerly."""

import numpy as np
import pytest
import tensorflow as tf

from harness.strings import array_of, small_shape, strings

V2_NAMES = {
    "HashTable": "HashTableV2",
    "InitializeTableFromTextFile": "InitializeTableFromTextFileV2",
    "LookupTableExport": "LookupTableExportV2",
    "LookupTableFind": "LookupTableFindV2",
    "LookupTableImport": "LookupTableImportV2",
    "LookupTableInsert": "LookupTableInsertV2",
    "LookupTableSize": "LookupTableSizeV2",
}
KINDS = [("string", "int64"), ("int64", "string"), ("string", "float32"), ("int64", "int64")]


def raw(op, version=""):
    return getattr(tf.raw_ops, V2_NAMES[op] if version else op)


def elements(draw, dtype, shape):
    return strings(draw, shape) if dtype == "string" else draw.tensor(dtype, shape)


def keys_of(dtype, numbers):
    return np.asarray(numbers, "int64").astype("S" if dtype == "string" else dtype)


def entries(draw, kind, row=()):
    keys = keys_of(kind[0], draw.shuffled(range(9))[: draw.integer(1, 6)])
    return keys, elements(draw, kind[1], [keys.size, *row])


def queries(draw, kind, row=()):
    keys = keys_of(kind[0], draw.tensor("int64", small_shape(draw), within=(0, 9)))
    return keys, elements(draw, kind[1], list(row))


def inspect(table, version, keys, default):
    """What the table finds, its size, and its values for the keys that it exports."""

    def find(keys):
        return raw("LookupTableFind", version)(table_handle=table, keys=keys, default_value=default)

    all_keys, values = raw("LookupTableExport", version)(
        table_handle=table, Tkeys=keys.dtype, Tvalues=default.dtype
    )
    size = raw("LookupTableSize", version)(table_handle=table)
    return find(keys), size, tf.shape(values), tf.reduce_all(tf.equal(find(all_keys), values))


@pytest.mark.parametrize(
    ("op", "fill", "version"),
    [
        ("HashTable", "InitializeTable", ""),
        ("HashTableV2", "InitializeTableV2", "V2"),
        ("HashTableV2", "LookupTableImportV2", "V2"),
        ("AnonymousHashTable", "InitializeTableV2", "V2"),
    ],
)
def test_hash_table(op, fill, version, draw, check):
    kind = draw.choice(KINDS)

    def use(keys, values, *query):
        table = raw(op)(key_dtype=kind[0], value_dtype=kind[1])
        with tf.control_dependencies([raw(fill)(table_handle=table, keys=keys, values=values)]):
            return inspect(table, version, *query)

    check.v1_graph(use, *entries(draw, kind), *queries(draw, kind))


@pytest.mark.parametrize(
    "op",
    [
        "MutableHashTable",
        "MutableHashTableV2",
        "AnonymousMutableHashTable",
        "MutableHashTableOfTensors",
        "MutableHashTableOfTensorsV2",
        "AnonymousMutableHashTableOfTensors",
    ],
)
def test_mutable_table(op, draw, check):
    kind, row = draw.choice(KINDS), [3] if "Tensors" in op else []
    version = "V2" if "V2" in op or "Anonymous" in op else ""

    def use(old_keys, old_values, new_keys, new_values, *query):
        shape = {"value_shape": row} if row else {}
        table = raw(op)(key_dtype=kind[0], value_dtype=kind[1], **shape)
        step = raw("LookupTableImport", version)(
            table_handle=table, keys=old_keys, values=old_values
        )
        with tf.control_dependencies([step]):
            step = raw("LookupTableInsert", version)(
                table_handle=table, keys=new_keys, values=new_values
            )
        with tf.control_dependencies([step]):
            if version:
                step = raw("LookupTableRemoveV2")(table_handle=table, keys=old_keys[:1])
        with tf.control_dependencies([step]):
            return inspect(table, version, *query)

    check.v1_graph(
        use, *entries(draw, kind, row), *entries(draw, kind, row), *queries(draw, kind, row)
    )


@pytest.mark.parametrize("version", ["", "V2"])
def test_text_file(version, draw, check, tmp_path):
    path = tmp_path / "vocabulary.txt"
    lines = [f"{word},{draw.integer(-9, 9)}" for word in "abcde"]
    path.write_bytes((draw.choice(["\n", "\r\n"]).join(lines) + draw.choice(["", "\n"])).encode())
    options = {
        "key_index": draw.choice([-2, 0]),
        "value_index": draw.choice([-1, 1]),
        "vocab_size": draw.choice([-1, 3, 5]),
        "delimiter": ",",
        "offset": draw.integer(0, 2),
    }

    def use(keys):
        table = raw("HashTable", version)(key_dtype="string", value_dtype="int64")
        fill = raw("InitializeTableFromTextFile", version)
        with tf.control_dependencies([fill(table_handle=table, filename=str(path), **options)]):
            return inspect(table, version, keys, tf.constant(-1, tf.int64))

    check.v1_graph(use, array_of(lambda: draw.choice([*lines, *"abcdef"]), [9]))


def dense_table(kind, row=()):
    empty, deleted = keys_of(kind[0], [-1, -2])
    default = tf.zeros(row, kind[1])
    return tf.lookup.experimental.DenseHashTable(
        *map(tf.as_dtype, kind), default, empty, deleted, initial_num_buckets=4
    )


@pytest.mark.draws(2)
def test_dense_table(draw, check):
    kind, row = draw.choice([KINDS[0], KINDS[3]]), draw.choice([(), (2,)])

    def use(keys, values, wanted):
        table = dense_table(kind, row)
        with tf.control_dependencies([table.insert(keys, values)]):
            removed = table.remove(keys[:1])
        with tf.control_dependencies([removed]):
            return table.lookup(wanted), table.size()

    check.v1_graph(use, *entries(draw, kind, row), keys_of(kind[0], draw.integers(5, 0, 9)))


@pytest.mark.parametrize("kind", [KINDS[0], KINDS[3]], ids=str)
def test_dense_table_is_exported_as_tensorflow_probes(kind, draw, check):
    """With one key, its bucket does not depend on the order of insertion."""

    def export(keys, values):
        table = dense_table(kind)
        with tf.control_dependencies([table.insert(keys[:1], values[:1])]):
            return table.export()

    check.v1_graph(export, *entries(draw, kind))


@pytest.mark.draws(1 / 3)
def test_dense_table_refuses_its_empty_key(draw, check):
    check.v1_graph(lambda key: dense_table(KINDS[3]).lookup(key), np.int64([-1]), invalid=True)
