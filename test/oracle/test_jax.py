"""Functions that JAX exports as `XlaCallModule`, against JAX itself."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import tensorflow as tf
from jax import lax
from jax.experimental import jax2tf

from harness.compare import COMPOUNDED

pytestmark = pytest.mark.draws(1 / 3)
IMAGES = ("NHWC", "HWIO", "NHWC")


def images(x):
    return x.reshape(-1, 4, 3, 2)


def weights(*shape):
    return jnp.sin(jnp.arange(np.prod(shape), dtype=np.float32)).reshape(shape)


def convolve(x, shape, strides=(1, 1), padding="SAME", **options):
    return lax.conv_general_dilated(
        images(x), weights(*shape), strides, padding, dimension_numbers=IMAGES, **options
    )


def max_pool(x):
    return lax.reduce_window(images(x), -np.inf, lax.max, (1, 2, 2, 1), (1, 2, 1, 1), "SAME")


def integers(x):
    return (x * 9).astype(np.int32)


# Each takes a matrix of 24 columns, and is exported for any number of rows.
ANY_ROWS = {
    "elementwise": lambda x: [
        jax.nn.gelu(x),
        jax.nn.gelu(x, approximate=False),
        jax.nn.softplus(x),
        jnp.cbrt(x),
        jnp.round(x * 3),
        x % 0.3,
        jnp.arctan2(x, 2),
        jnp.abs(x) ** x,
        jnp.clip(x, -1, 1),
        jnp.tan(x / 9),
        lax.reduce_precision(x, 5, 4),
    ],
    "integers": lambda x: [
        integers(x) // 4,
        lax.div(integers(x), integers(x / 5)),
        lax.rem(integers(x), integers(x / 5)),
        integers(x) << integers(x * 3),
        integers(x) >> integers(x * 3),
        lax.clz(integers(x)),
        lax.shift_right_logical(integers(x), 3),
        lax.population_count(integers(x)),
        (x * 1e10).astype(np.int32),
        (x * 200).astype(np.uint8),
        lax.bitcast_convert_type(x, np.uint8),
    ],
    "layout": lambda x: [
        x.T,
        x[:, ::-2],
        jnp.tile(x, (2, 1)),
        jnp.roll(x, 3, 1),
        x + jnp.arange(x.shape[0])[:, None],
        lax.pad(x, 1.5, [(1, 0, 1), (-2, 3, 2)]),
        x[:-1, 3:9],
    ],
    "reductions": lambda x: [
        jax.nn.log_softmax(x),
        x.var(0),
        x.prod(1),
        x.argmax(1),
        x.argmin(0),
        (x > 2).any(1),
        (x > -2).all(0),
    ],
    "scans": lambda x: [
        jnp.cumsum(x, 1),
        lax.cummax(x, 1, reverse=True),
        lax.cumlogsumexp(x, 1),
        jnp.cumsum(x, 0),
    ],
    "products": lambda x: [
        x @ weights(24, 5),
        jnp.einsum("bhwc,bhvc->bwv", images(x), images(x)),
        integers(x).T @ integers(x),
        jnp.dot(
            x.astype(jnp.bfloat16),
            weights(24, 2).astype(jnp.bfloat16),
            preferred_element_type=np.float32,
        ),
    ],
    "convolutions": lambda x: [
        convolve(x, (3, 2, 2, 5), (2, 1)),
        convolve(x, (2, 2, 1, 4), feature_group_count=2),
        convolve(
            x, (2, 2, 2, 3), padding=[(2, -1), (1, 1)], lhs_dilation=(2, 1), rhs_dilation=(1, 2)
        ),
    ],
    "pooling": lambda x: [max_pool(x), lax.reduce_window(x, 0.0, lax.add, (1, 3), (1, 2), "SAME")],
    "indexing": lambda x: [
        x[:, integers(x[0]) % 24],
        jnp.take_along_axis(x, integers(x), 1, mode="fill", fill_value=7),
        x.at[:, integers(x[0])].add(x),
        x.at[0, 3:7].set(1.0),
        x.at[integers(x[:, 0]), 2].max(0.5),
    ],
    "sorting": lambda x: [jnp.sort(x, 0), jnp.argsort(integers(x), 1), *lax.top_k(x, 3)],
    "control flow": lambda x: [
        *lax.scan(lambda h, row: (jnp.tanh(h + row), h.sum()), x[0], x),
        lax.while_loop(lambda y: jnp.abs(y).max() > 0.1, lambda y: y / 2, x),
        lax.switch(integers(x[0, 0]) % 3, [jnp.sin, jnp.cos, jnp.abs], x),
    ],
    "fft": lambda x: [jnp.fft.irfft(jnp.fft.rfft(x) * 1j), jnp.abs(jnp.fft.fft2(images(x)))],
}
FIXED_ROWS = {
    "gradients": lambda x: [
        jax.grad(lambda x: (max_pool(x) ** 2).sum())(x),
        jax.grad(
            lambda w: (
                lax.conv_general_dilated(
                    images(x), w, (2, 1), "SAME", dimension_numbers=IMAGES, feature_group_count=2
                )
                ** 2
            ).sum()
        )(weights(2, 2, 1, 4)),
        jax.grad(lambda x: (x[integers(x[:, 0]) % 5] ** 2).sum())(x),
    ],
    "windows": lambda x: [
        jax.vmap(lambda row, i: lax.dynamic_slice(row, [i], [4]))(x, integers(x[:, 0])),
        jax.vmap(lambda row, i: lax.dynamic_update_slice(row, row[:3], [i]))(x, integers(x[:, 0])),
    ],
    "random": lambda x: [x + jax.random.uniform(jax.random.key(integers(x[0, 0])), x.shape)],
}


def check_exported(check, function, x, **options):
    def reference(x):
        return [tf.constant(np.asarray(y)) for y in jax.jit(function)(x.numpy())]

    exported = jax2tf.convert(function, with_gradient=False, **options)

    def call(x):
        return exported(tf.ensure_shape(x, shape))

    shape = [None, 24] if "polymorphic_shapes" in options else x.shape
    check.graph(call, x, tolerance=COMPOUNDED, reference=reference)


@pytest.mark.parametrize("name", ANY_ROWS | FIXED_ROWS)
def test_fixed_sizes(name, draw, check):
    check_exported(
        check, (ANY_ROWS | FIXED_ROWS)[name], draw.tensor(shape=[draw.integer(5, 9), 24])
    )


@pytest.mark.parametrize("name", ANY_ROWS)
def test_any_batch(name, draw, check):
    x = draw.tensor(shape=[draw.integer(2, 9), 24])
    check_exported(check, ANY_ROWS[name], x, polymorphic_shapes=["b, 24"])


def test_several_platforms(draw, check):
    def function(x):
        return [lax.platform_dependent(x, cpu=jnp.sin, default=jnp.cos)]

    x = draw.tensor(shape=[2, 24])
    check_exported(check, function, x, native_serialization_platforms=["cuda", "cpu"])


def test_solvers(draw, check):
    """For a CPU, JAX would call LAPACK."""

    def function(x):
        a, b = x[:4, :4] / 4 + 2 * jnp.eye(4), x[:4, 4:8]
        return [jnp.linalg.cholesky(a @ a.T)] + [
            lax.linalg.triangular_solve(
                a, b, left_side=side, lower=side, transpose_a=flip, unit_diagonal=flip
            )
            for side in (True, False)
            for flip in (True, False)
        ]

    x = draw.tensor(shape=[4, 24])
    check_exported(check, function, x, native_serialization_platforms=["tpu"])


def test_a_size_that_breaks_its_constraint(draw, check):
    exported = jax2tf.convert(jnp.sin, with_gradient=False, polymorphic_shapes=["2*b, 2*b"])
    check.graph(exported, draw.tensor(shape=[3, 3]), invalid=True)
