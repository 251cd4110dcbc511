"""Selection by a mask, for `tf.boolean_mask` and `x[mask]`.

`raw_ops` depends on `Tensor`, whose indexing depends on this, so the ops are built natively.
"""

from __future__ import annotations

from tfkiln import _arrays, _native
from tfkiln._native import Output
from tfkiln._shape import TensorShape


def select(
    owner: _native.Environment, values: Output, mask: Output, axis: int, name: str
) -> Output:
    """The slices of `values` where `mask`, which covers the axes from `axis` on, is true."""

    def build(op: str, *inputs: Output | list[Output]) -> Output:
        return owner._build(op, "", list(inputs), [], ()).output(0)

    def constant(value: object) -> Output:
        return owner._constant(_arrays.to_value(value), "")

    mask_shape = TensorShape._from_native(mask.shape)
    if not mask_shape.rank:
        raise ValueError("the rank of the mask must be known, and at least 1")
    end = axis + mask_shape.rank
    TensorShape._from_native(values.shape)[axis:end].assert_is_compatible_with(mask_shape)

    if mask_shape.rank > 1:
        sizes = build("Shape", values)
        before = _native.slice(sizes, [(None, int(axis), None)])
        count = build("Size", mask)
        after = _native.slice(sizes, [(int(end), None, None)])
        merged = build("ConcatV2", [before, build("Pack", [count]), after], constant(0))
        values = build("Reshape", values, merged)
    coordinates = build("Where", build("Reshape", mask, constant([-1])))
    indices = _native.slice(coordinates, [(None, None, None), 0])
    inputs = [values, indices, constant(axis)]
    return owner._build("GatherV2", name, inputs, [("batch_dims", "Int", 0)], ()).output(0)
