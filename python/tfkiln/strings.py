"""Functions of tensors of bytes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from tfkiln import _array_ops, dtypes, raw_ops
from tfkiln._tensor import Tensor, TensorLike, convert
from tfkiln.dtypes import DTypeLike
from tfkiln.ragged import RaggedTensor, map_flat_values

__all__ = [
    "as_string",
    "bytes_split",
    "join",
    "length",
    "lower",
    "reduce_join",
    "regex_full_match",
    "regex_replace",
    "split",
    "strip",
    "substr",
    "to_hash_bucket_fast",
    "to_number",
    "unicode_decode",
    "unicode_split",
    "upper",
]


def _to_rows(strings: TensorLike, split_vector: Callable[[Tensor], RaggedTensor]) -> Any:
    """Gives each string a row of its parts. Those of a scalar are a plain vector."""
    if isinstance(strings, RaggedTensor):
        return strings.with_flat_values(_to_rows(strings.flat_values, split_vector))
    x = convert(strings, dtypes.string)
    rows = split_vector(_array_ops.reshape(x, [-1]))
    if x.shape.rank == 0:
        return rows.values
    sizes = _array_ops.shape(x)
    for axis in reversed(range(1, len(x.shape))):
        lengths = _array_ops.fill([raw_ops.Prod(input=sizes[:axis], axis=0)], sizes[axis])
        rows = RaggedTensor.from_row_lengths(rows, lengths)
    return rows


def _from_sparse(parts: Any) -> RaggedTensor:
    return RaggedTensor.from_value_rowids(parts.values, parts.indices[:, 0], parts.shape[0])


def split(input: TensorLike, sep: TensorLike = None, maxsplit: int = -1) -> Any:
    """Without `sep`, it splits at runs of whitespace."""
    return _to_rows(
        input,
        lambda x: _from_sparse(
            raw_ops.StringSplitV2(input=x, sep="" if sep is None else sep, maxsplit=maxsplit)
        ),
    )


def bytes_split(input: TensorLike) -> Any:
    return _to_rows(
        input, lambda x: _from_sparse(raw_ops.StringSplit(input=x, delimiter="", skip_empty=False))
    )


def unicode_decode(
    input: TensorLike, input_encoding: str, errors: str = "replace", replacement_char: int = 0xFFFD
) -> Any:
    def decode(x: Tensor) -> RaggedTensor:
        splits, characters = raw_ops.UnicodeDecode(
            input=x, input_encoding=input_encoding, errors=errors, replacement_char=replacement_char
        )
        return RaggedTensor(characters, splits)

    return _to_rows(input, decode)


def unicode_split(
    input: TensorLike, input_encoding: str, errors: str = "replace", replacement_char: int = 0xFFFD
) -> Any:
    def encode(characters: Tensor) -> Tensor:
        splits = _array_ops.range(_array_ops.size(characters, dtypes.int64) + 1)
        return raw_ops.UnicodeEncode(
            input_values=characters, input_splits=splits, output_encoding=input_encoding
        )

    return map_flat_values(encode, unicode_decode(input, input_encoding, errors, replacement_char))


def to_number(input: TensorLike, out_type: DTypeLike = dtypes.float32) -> Any:
    return map_flat_values(
        lambda x: raw_ops.StringToNumber(string_tensor=x, out_type=out_type), input
    )


def as_string(input: TensorLike, **options: Any) -> Any:
    return map_flat_values(lambda x: raw_ops.AsString(input=x, **options), input)


def join(inputs: Iterable[TensorLike], separator: str = "") -> Tensor:
    return raw_ops.StringJoin(inputs=list(inputs), separator=separator)


def reduce_join(
    inputs: TensorLike, axis: TensorLike = None, keepdims: bool = False, separator: str = ""
) -> Tensor:
    x = convert(inputs)
    axes = _array_ops.axes_of(x) if axis is None else axis
    return raw_ops.ReduceJoin(
        inputs=x, reduction_indices=axes, keep_dims=keepdims, separator=separator
    )


def length(input: TensorLike, unit: str = "BYTE") -> Any:
    return map_flat_values(lambda x: raw_ops.StringLength(input=x, unit=unit), input)


def lower(input: TensorLike, encoding: str = "") -> Any:
    return map_flat_values(lambda x: raw_ops.StringLower(input=x, encoding=encoding), input)


def upper(input: TensorLike, encoding: str = "") -> Any:
    return map_flat_values(lambda x: raw_ops.StringUpper(input=x, encoding=encoding), input)


def strip(input: TensorLike) -> Any:
    return map_flat_values(lambda x: raw_ops.StringStrip(input=x), input)


def substr(input: TensorLike, pos: TensorLike, len: TensorLike, unit: str = "BYTE") -> Any:
    return map_flat_values(lambda x: raw_ops.Substr(input=x, pos=pos, len=len, unit=unit), input)


def regex_full_match(input: TensorLike, pattern: TensorLike) -> Any:
    return map_flat_values(lambda x: raw_ops.RegexFullMatch(input=x, pattern=pattern), input)


def regex_replace(
    input: TensorLike, pattern: TensorLike, rewrite: TensorLike, replace_global: bool = True
) -> Any:
    return map_flat_values(
        lambda x: raw_ops.RegexReplace(
            input=x, pattern=pattern, rewrite=rewrite, replace_global=replace_global
        ),
        input,
    )


def to_hash_bucket_fast(input: TensorLike, num_buckets: int) -> Any:
    return map_flat_values(
        lambda x: raw_ops.StringToHashBucketFast(input=x, num_buckets=num_buckets), input
    )
