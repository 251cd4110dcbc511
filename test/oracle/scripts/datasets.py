"""Datasets, generators of random numbers, and strings, ragged and sparse tensors."""

import numpy as np
import tensorflow as tf
from common import show

Dataset = tf.data.Dataset
numbers = Dataset.range(7)
for line in """
numbers.map(lambda x: x * x).batch(3)
numbers.filter(lambda x: x % 2 == 0).repeat(2).skip(1).take(5)
Dataset.zip((numbers, numbers.skip(2))).batch(2, drop_remainder=True).unbatch()
numbers.enumerate(3).shard(2, 1).cache().prefetch(tf.data.AUTOTUNE)
numbers.take(3).concatenate(numbers.take(1))
numbers.take(4).map(lambda x: tf.fill([x], x)).padded_batch(2)
numbers.take(3).map(lambda x: (x, tf.fill([x, 2], "ab"))).padded_batch(2)
Dataset.from_tensor_slices({"a": [1, 2], "b": [[1.5], [2.5]]})
""".strip().splitlines():
    items = eval(line).as_numpy_iterator()
    print(line, [tf.nest.map_structure(lambda x: np.asarray(x).tolist(), item) for item in items])
print(len(numbers.batch(2)), sorted(map(int, numbers.shuffle(3))))


@tf.function
def total(dataset):
    result = tf.constant(0, tf.int64)
    for x in dataset:
        result += x
    return result


show("total", total(numbers), total(numbers.take(3)), numbers.reduce(np.int64(1), tf.add))

iterator = iter(numbers.shuffle(7).repeat(2))
next(iterator)
checkpoint = tf.train.Checkpoint(iterator=iterator)
path = checkpoint.save("position")
rest = list(map(int, iterator))
checkpoint.restore(path)
print(len(rest), list(map(int, iterator)) == rest)

generator = tf.random.Generator.from_seed(7)
show("generator", generator.normal([3]), generator.uniform([2], 0, 9, tf.int32), generator.state)
show("traced", tf.function(lambda: generator.uniform([2]))(), generator.split(2)[1].normal([2]))

v = tf.Variable(tf.zeros([2, 3]))
v[1, ::2].assign([4, 5])
show("assigned", v)

words = tf.strings.split(["a bc", "", "def g h"])
print(words.to_list(), words.shape, words.to_tensor().numpy().tolist())
show("lengths", tf.strings.length(["a", "bcd"]), tf.strings.to_number(["1.5", "-2"]))
ragged = tf.ragged.constant([[1, 2], [], [3]])
print((ragged * 2 + 1).to_list())
show("ragged", ragged.row_lengths(), ragged[0], ragged.to_tensor(-1))
sparse = tf.sparse.SparseTensor([[0, 1], [2, 0]], [1.5, 2.5], [3, 2])
show("sparse", tf.sparse.to_dense(sparse), tf.sparse.from_dense([[0, 3], [4, 0]]).indices)
