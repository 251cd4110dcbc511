"""Small models that between them have each of Keras's layers.

A case is Python that gives a list of outputs, with the layers' classes in scope. `x(...)` makes an
input of floats with those sizes, and `ids(...)` one of integers that has zeros in it.
"""

import numpy as np
import tensorflow as tf

BOTH = {
    "cnn": """
        [Dense(3)(Flatten()(MaxPooling2D()(ReLU(6)(BatchNormalization()(Conv2D(4, 3, 2,
        "same")(ZeroPadding2D(((0, 1), (2, 0)))(x(9, 8, 3))))))))]""",
    "activations": """
        [Activation(name)(a) for a in [x(3, 4)] for name in
        "elu exponential gelu hard_sigmoid linear mish relu selu sigmoid softmax softplus softsign "
        "swish tanh relu6 leaky_relu log_softmax".split()]""",
    "activation_layers": """
        [layer(a) for a in [x(3, 4)] for layer in [ELU(0.5), LeakyReLU(), ReLU(), ReLU(0.7, 0.1,
        0.2), ReLU(negative_slope=0.3), PReLU(), PReLU(shared_axes=[1]), Softmax(1), Softmax([1,
        2]), Dense(2, activation=LeakyReLU(0.1)), GaussianNoise(1.0), AlphaDropout(0.5),
        GaussianDropout(0.5), ActivityRegularization(0.1), Identity()]]""",
    "convolutions_1d": """
        [layer(a) for a in [x(9, 4)] for layer in [Conv1D(6, 3, 2, groups=2), Conv1D(2, 3,
        padding="causal", dilation_rate=2, use_bias=False), Conv1DTranspose(2, 3, 2),
        Conv1DTranspose(2, 2, 3, "same"), SeparableConv1D(3, 2, 2), DepthwiseConv1D(3,
        padding="same", depth_multiplier=2), MaxPooling1D(3, 2, "same"), AveragePooling1D(2,
        padding="same"), GlobalMaxPooling1D(keepdims=True), UpSampling1D(3),
        GlobalAveragePooling1D("channels_first"), Cropping1D((2, 0)), ZeroPadding1D((1, 2))]]""",
    "convolutions_2d": """
        [layer(a) for a in [x(7, 8, 4)] for layer in [Conv2D(2, (2, 3), dilation_rate=(2, 1),
        activation="softmax"), DepthwiseConv2D(3, 2, "same"), Conv2DTranspose(3, 3, (2, 1)),
        Conv2DTranspose(2, 3, 2, "same", output_padding=1), SeparableConv2D(3, 3,
        dilation_rate=2, depth_multiplier=2), AveragePooling2D(3, 2, "same"),
        GlobalAveragePooling2D(keepdims=True), GlobalMaxPooling2D("channels_first"),
        UpSampling2D((2, 3)), UpSampling2D(2, interpolation="bilinear"), Cropping2D(((1, 0), (2,
        1))), UpSampling2D(2, interpolation="bicubic"), UpSampling2D(2,
        interpolation="lanczos3"), UpSampling2D(2, "channels_first"), ZeroPadding2D((1, 2),
        "channels_first")]]""",
    "convolutions_3d": """
        [layer(a) for a in [x(4, 5, 4, 2)] for layer in [Conv3D(3, 2, (1, 2, 1), "same"),
        Conv3DTranspose(2, 3, 2), MaxPooling3D(), AveragePooling3D(2, 1, "same"),
        GlobalAveragePooling3D(), GlobalMaxPooling3D(), UpSampling3D((1, 2, 2)), Cropping3D(1),
        ZeroPadding3D((1, 0, 2))]]""",
    "normalization": """
        [layer(a) for a in [x(3, 4, 6)] for layer in [BatchNormalization(1, scale=False),
        LayerNormalization(), LayerNormalization([1, 3]), LayerNormalization(2, center=False),
        GroupNormalization(2), GroupNormalization(-1), UnitNormalization([1, 2])]]""",
    "reshaping": """
        [layer(a) for a in [x(2, 3, 4)] for layer in [Reshape([-1, 6]), Permute([3, 1, 2]),
        Flatten("channels_first"), TimeDistributed(Flatten()), EinsumDense("abcd,de->abe", [2,
        5], "relu", "e"), TimeDistributed(Conv1D(2, 2))]] + [RepeatVector(3)(x(2))]""",
    "merging": """
        [layer([a, b]) for a, b in [(x(3, 4), x(3, 4))] for layer in [Add(), Subtract(),
        Multiply(), Average(), Maximum(), Minimum(), Concatenate(1), Dot(1), Dot(-1, True)]]
        + [Multiply()([x(3, 4), x(4)]), Dot(1)([x(5), x(5)]), Dot((1, 2))([x(3), x(2, 3)])]""",
    "masked_merging": """
        [GRU(2)(layer([a, b])) for embed in [Embedding(9, 4, mask_zero=True)] for a,
        b in [(embed(ids(5)), embed(ids(5)))] for layer in [Add(), Multiply(), Maximum(),
        Average(), Concatenate(), Concatenate(1)]]""",
    "recurrent": """
        [layer(a) for a in [x(None, 3)] for layer in [SimpleRNN(2, "relu", False), GRU(3,
        reset_after=False, return_sequences=True), GRU(2, go_backwards=True, use_bias=False),
        LSTM(2, return_state=True, recurrent_activation="hard_sigmoid"), RNN(GRUCell(2)),
        RNN([LSTMCell(4), SimpleRNNCell(2)], return_sequences=True), Bidirectional(LSTM(2,
        return_state=True), "sum"), Bidirectional(GRU(2), None), Bidirectional(GRU(2), "mul",
        backward_layer=LSTM(2, go_backwards=True))]]""",
    "masked_recurrent": """
        [LSTM(2)(TimeDistributed(Dense(3))(Bidirectional(GRU(2, return_sequences=True))(LSTM(3,
        return_sequences=True)(Embedding(9, 4, mask_zero=True)(ids(6))))))]""",
    "masks": """
        [layer(a) for a in [Masking()(Reshape([5, 1])(Rescaling(0.5)(ids(5))))]
        for layer in [GlobalAveragePooling1D(), GRU(2, return_sequences=True, go_backwards=True),
        Sequential([Dense(2), SimpleRNN(2)]), Sequential([Dropout(0.1), LayerNormalization(),
        Activation("tanh"), GRU(2)])]]""",
    "encoder_decoder": """
        [LSTM(3, return_sequences=True)(x(4, 2), initial_state=state) for _, *state in [LSTM(3,
        return_state=True)(x(5, 2))]]""",
    "convolutional_lstm": """
        [ConvLSTM1D(2, 3, return_sequences=True)(x(3, 6, 2)), ConvLSTM2D(2, 2, 2, "same",
        return_state=True)(x(2, 5, 4, 1))]""",
    "transformer": """
        [LayerNormalization()(a + MultiHeadAttention(2, 3)(a, a, use_causal_mask=True))
        for a in [Embedding(9, 4)(ids(5))]]""",
    "attention": """
        [MultiHeadAttention(2, 3, 4, output_shape=[2, 3])(x(3, 4), x(5, 2), x(5, 6)),
        MultiHeadAttention(2, 2, use_bias=False)(x(3, 4), x(5, 4), return_attention_scores=True),
        *[MultiHeadAttention(2, 2, attention_axes=axes)(a, a) for a in [x(2, 3, 4)]
        for axes in [None, [2]]]] + [layer([a, b]) for a, b in [(x(3, 4), x(5, 4))]
        for layer in [Attention(True), Attention(True, "concat"), AdditiveAttention(),
        AdditiveAttention(False)]]""",
    "masked_attention": """
        [apply(Embedding(9, 4, mask_zero=True)(ids(5)))
        for apply in [lambda a: GlobalAveragePooling1D()(MultiHeadAttention(2, 2)(a, a)),
        lambda a: GlobalAveragePooling1D()(Add()([a, MultiHeadAttention(2, 2)(a, a)])),
        lambda a: MultiHeadAttention(2, 2, dropout=0.1)(a, a), lambda a: Attention()([a, a]),
        lambda a: Attention()([a, a], use_causal_mask=True)]]""",
    "preprocessing": """
        [layer(a) for a in [x(6, 8, 3)] for layer in [Rescaling([1.0, 2.0, 3.0], -1),
        Normalization(mean=[1.0, 2.0, 3.0], variance=[4.0, 5.0, 6.0]), Normalization(1,
        invert=True), Normalization(None), Resizing(5, 9), Resizing(4, 4, "nearest",
        crop_to_aspect_ratio=True), CenterCrop(3, 5), CenterCrop(8, 8), RandomFlip(),
        RandomRotation(0.2), Discretization([-0.5, 0.25])]] + [CategoryEncoding(9,
        mode)(ids(size)) for mode, size in [("one_hot", 1), ("multi_hot", 4), ("count", 4)]]""",
    "frozen_base": """
        [Dense(2)(Sequential([Input([4]), Dense(4, trainable=False), BatchNormalization(),
        Dense(4), BatchNormalization(trainable=False)])(x(4)))]""",
    "shared": """
        [Concatenate()([*inner([a, b]), *inner([dense(b), dense(a)])]) for dense, a, b, p,
        q in [(Dense(3), x(3), x(3), Input([3]), Input([3]))] for inner in [Model([p, q],
        [Dense(2)(p), Dense(2)(Add()([p, q]))])]]""",
    "mixed_precision": """
        [Dense(2, dtype="float64")(x(3)), BatchNormalization(dtype="mixed_float16")(Dense(3,
        dtype="mixed_float16")(x(4)))]""",
    "operators": """
        [output for a, b in [(x(3, 4), x(3, 4))] for output in [a + b, 2 - a, a * 0.5 / (b * b
        + 1), -abs(a) ** 2, a > b, a[:, 1:, ::-1], a[:, None, 0], a[:, -1], a @ Permute([2,
        1])(b)]]""",
}

KERAS_3 = {
    "stateful": """
        [LSTM(2, stateful=True)(x(4, 2, batch_size=3))]""",
    "tied": """
        [Model(p, ReLU()(dense(p)))(dense(x(3))) for dense, p in [(Dense(3), Input([3]))]]""",
    "more_activations": """
        [Activation(name)(a) for a in [x(3, 4)] for name in
        "celu glu hard_shrink hard_silu hard_tanh log_sigmoid soft_shrink sparse_plus "
        "sparse_sigmoid squareplus tanh_shrink".split()]""",
    "more_layers": """
        [output for a in [x(5, 4)] for output in [RMSNormalization()(a), GroupQueryAttention(2,
        4, 2)(a, a, use_causal_mask=True), MultiHeadAttention(2, 2, use_gate=True,
        sliding_window=2)(a, a), Conv1D(2, 3, data_format="channels_first")(a),
        MaxPooling1D(data_format="channels_first")(a)]]""",
    "ops": """
        [output for a, n in [(x(3, 4), ids(4))] for output in [ops.mean(a, 1, True), ops.std(a,
        -1), ops.sum(n, 1), ops.max(a, [1, 2]), ops.any(n, 1), ops.argmax(a, 2), ops.cumsum(a,
        1), n / 2, n * 0.5, ops.cast(a, "int32") + 1, ops.clip(a, -0.5, 0.5), ops.where(a > 0, a,
        0.25), ops.concatenate([a, a], 1), ops.stack([a, a], -1), ops.split(a, [1, 3], 2),
        ops.split(a, 2, 2), ops.transpose(a, [0, 2, 1]), ops.swapaxes(a, 1, 2), ops.reshape(a,
        [-1, 12]), ops.squeeze(ops.expand_dims(a, 1), 1), ops.tile(a, [1, 2, 1]), ops.repeat(a,
        2, 1), ops.pad(a, [[0, 0], [1, 2], [0, 1]]), ops.flip(a, 1), ops.take(a, [0, -1], 2),
        ops.one_hot(n, 9), ops.einsum("abc,adc->abd", a, a), ops.gelu(a), ops.softmax(a, 1),
        ops.leaky_relu(a), ops.normalize(a), ops.sqrt(ops.exp(a)), ops.maximum(a, np.ones(4,
        "f")), ops.logical_and(n > 2, ops.not_equal(n, 5)), ops.hard_sigmoid(a), ops.round(a, 1),
        a[..., None, 0], ops.moveaxis(a, 1, 2), ops.unstack(a, axis=1), ops.log_softmax(a, 1)]]""",
}

KERAS_2 = {
    "older_layers": """
        [ThresholdedReLU(0.3)(x(4)), LocallyConnected1D(2, 3, 2)(x(8, 2)), LocallyConnected2D(2,
        (2, 3))(x(4, 5, 2)), LSTM(2, time_major=True)(x(4, 2)), LocallyConnected2D(3, 2,
        data_format="channels_first")(x(2, 4, 5))]""",
    "functions": """
        [output for a, n in [(x(3, 4), ids(4))] for output in [tf.reduce_mean(a, 1, True),
        tf.math.reduce_std(a, -1), tf.argmax(a, 2), tf.cumsum(a, 1, reverse=True), tf.cast(n,
        "float32"), tf.clip_by_value(a, -0.5, 0.5), tf.where(a > 0, a, 0.25), tf.concat([a, a],
        1), tf.stack([a, a], -1), tf.split(a, [1, 3], 2), tf.transpose(a, [0, 2, 1]),
        tf.reshape(a, [tf.shape(a)[0], -1]), tf.squeeze(tf.expand_dims(a, 1), 1), tf.tile(a, [1,
        2, 1]), tf.pad(a, [[0, 0], [1, 2], [0, 1]], "REFLECT"), tf.gather(a, [0, 2], axis=2),
        tf.one_hot(n, 9), tf.matmul(a, a, transpose_b=True), tf.nn.gelu(a), tf.nn.softmax(a, 1),
        tf.nn.relu6(a), tf.nn.l2_normalize(a, -1), tf.nn.bias_add(a, [1.0, 2.0, 3.0, 4.0]),
        tf.nn.silu(a), tf.image.resize(tf.expand_dims(a, -1), [5, 5]), tf.unstack(a, axis=1),
        tf.sigmoid(a)]]""",
}


def randomize(model, seed=0):
    """Fresh biases and statistics are zeros and ones, which would hide faults."""
    random = np.random.default_rng(seed)
    for weight in model.weights:
        values = random.uniform(-0.7, 0.7, weight.shape)
        if "count" not in weight.name:
            weight.assign(np.abs(values) + 0.1 if "variance" in weight.name else values)


def build_model(library, source):
    """The model, and a batch of three for each of its inputs."""
    random = np.random.default_rng(0)
    inputs, feeds = [], []

    def x(*sizes, **options):
        inputs.append(library.Input(sizes, **options))
        feeds.append(random.normal(size=[3, *(size or 5 for size in sizes)]).astype(np.float32))
        return inputs[-1]

    def ids(size):
        inputs.append(library.Input([size], dtype="int32"))
        values = random.integers(1, 9, [3, size], np.int32)
        values[:, 1:] *= random.random([3, size - 1]) < 0.6
        feeds.append(values)
        return inputs[-1]

    names = vars(library) | vars(library.layers) | {"x": x, "ids": ids, "tf": tf, "np": np}
    outputs = tf.nest.flatten(eval(f"({source})", names))
    model = library.Model(inputs if len(inputs) > 1 else inputs[0], outputs)
    randomize(model)
    for layer in model.layers:
        if isinstance(layer, library.layers.Normalization):
            layer.finalize_state()
    return model, feeds
