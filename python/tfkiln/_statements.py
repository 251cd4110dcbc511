"""What AutoGraph's code calls in place of Python's statements and logical operators.

On Python's values each does what the statement would. A statement's blocks are functions, which
change the variables that `get_state` and `set_state` reach.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from malt.operators.variables import Undefined, UndefinedReturnValue

from tfkiln import _array_ops, _context, _control_flow, dtypes, nest, raw_ops
from tfkiln._composite import Composite
from tfkiln._operand import Operand
from tfkiln._shape import TensorShape
from tfkiln._tensor import Tensor, convert
from tfkiln._tensor_array import length_of

Block = Callable[[], Any]
Setter = Callable[[Sequence[Any]], None]


def is_traced(value: object) -> bool:
    return isinstance(value, Operand) and not _context.executing_eagerly()


class _Abandoned(BaseException):
    pass


def _rehearse(block: Block) -> Any:
    """What `block` gives, with its ops left out of the trace."""
    results = []

    def body(_: Any) -> None:
        results.append(block())
        raise _Abandoned

    with contextlib.suppress(_Abandoned):
        _control_flow.while_loop(lambda _: True, body, [0])
    return results[0]


def _is_unset(value: object) -> bool:
    return isinstance(value, Undefined | UndefinedReturnValue)


def _is_carried(value: Any) -> bool:
    """Whether it is made of what can be tensors."""
    kinds = (Operand, Composite, bool, int, float, complex, str, bytes)
    leaves = [leaf for leaf in nest.flatten(value) if leaf is not None]
    return bool(leaves) and all(isinstance(x, kinds) or hasattr(x, "__array__") for x in leaves)


def _dummy(like: Any) -> Any:
    """For a value that is never used on this path, such as the result before a `return`."""

    def zeros(leaf: Any) -> Any:
        if leaf is None or isinstance(leaf, Composite):
            return leaf
        tensor = convert(leaf)
        return _array_ops.zeros(
            [1 if size is None else size for size in tensor.shape or ()], tensor.dtype
        )

    return nest.map_structure(zeros, like)


def _condition(value: Any) -> Tensor:
    tensor = convert(value)
    if not tensor.shape.is_compatible_with([]) and tensor.shape.num_elements() != 1:
        raise ValueError(f"a condition must be a scalar, not of shape {tensor.shape}")
    tensor = tensor if tensor.dtype is dtypes.bool else raw_ops.NotEqual(x=tensor, y=0)
    return tensor if tensor.shape.rank == 0 else _array_ops.reshape(tensor, [])


class _Retrace(BaseException):
    """The first branch must be traced again, now that the second's values are known."""


def _like(value: Any, other: Any) -> Any:
    """Gives Python's numbers the dtypes of the tensors that the other branch has for them."""
    if nest._outline(value, False) != nest._outline(other, False):
        return value
    pairs = zip(nest.flatten(value), nest.flatten(other), strict=True)
    return nest.pack_sequence_as(
        value,
        [
            convert(x, y.dtype) if type(x) in (int, float) and isinstance(y, Operand) else x
            for x, y in pairs
        ],
    )


def if_stmt(
    cond: Any,
    body: Block,
    orelse: Block,
    get_state: Block,
    set_state: Setter,
    names: Sequence[str],
    nouts: int,
) -> None:
    if not is_traced(cond):
        (body if cond else orelse)()
        return
    before, ends = get_state(), list[Any]([None, None])

    def branch(side: int) -> list[Any]:
        set_state(before)
        (body, orelse)[side]()
        own, other = list(get_state()[:nouts]), ends[1 - side]
        is_first_try, ends[side] = ends[side] is None, own
        if other is None:
            return [value if _is_carried(value) else None for value in own]
        for name, a, b in zip(names, own, other, strict=False):
            if _is_carried(a) != _is_carried(b) and not any(
                isinstance(x, UndefinedReturnValue) for x in (a, b)
            ):
                raise ValueError(
                    f"'{name}' must be given a tensor in both branches of the `if`, or before it"
                )
            if (
                not _is_carried(a)
                and not _is_carried(b)
                and a is not b
                and not (_is_unset(a) or _is_unset(b))
                and a != b
            ):
                raise TypeError(
                    f"'{name}' depends on a tensor, so it must be a tensor, unlike {a!r}"
                )
        if (
            side
            and is_first_try
            and any(
                (_is_unset(b) and _is_carried(a))
                or (
                    type(b) in (int, float)
                    and isinstance(a, Operand)
                    and convert(b).dtype is not a.dtype
                )
                for a, b in zip(own, other, strict=True)
            )
        ):
            raise _Retrace
        return [
            _like(a, b) if _is_carried(a) else _dummy(b) if _is_carried(b) else None
            for a, b in zip(own, other, strict=True)
        ]

    def trace() -> Any:
        return _control_flow.cond(_condition(cond), lambda: branch(0), lambda: branch(1))

    try:
        results = trace()
    except _Retrace:
        results = trace()
    plain = [b if _is_unset(a) else a for a, b in zip(*ends, strict=True)]
    results = [new if _is_carried(new) else old for new, old in zip(results, plain, strict=True)]
    set_state([*results, *before[nouts:]])


def _trace_loop(
    test: Callable[[Any], Any],
    body: Callable[[Any], Any],
    get_state: Block,
    set_state: Setter,
    names: Sequence[str],
    options: dict[str, Any],
) -> None:
    """`test` and `body` take the number of trips so far."""
    before = list(get_state())
    shapes = {id(value): shape for value, shape in options.get("shape_invariants", ())}
    for name, value in zip(names, before, strict=True):
        if isinstance(value, Undefined):
            raise ValueError(f"'{name}' is used after the loop, so it must be defined before it")
    if any(map(_is_unset, before)):
        after = _rehearse(lambda: (body(convert(0)), get_state())[1])
        before = [
            _dummy(new) if _is_unset(old) and _is_carried(new) else old
            for old, new in zip(before, after, strict=True)
        ]
    carried = [i for i, value in enumerate(before) if _is_carried(value)]

    def restore(values: Sequence[Any]) -> None:
        given = dict(zip(carried, values, strict=True))
        set_state([given.get(i, old) for i, old in enumerate(before)])

    def holds(trips: Tensor, values: list[Any]) -> Any:
        restore(values)
        return _condition(test(trips))

    def step(trips: Tensor, values: list[Any]) -> Any:
        restore(values)
        body(trips)
        after = get_state()
        for i, (name, old, new) in enumerate(zip(names, before, after, strict=True)):
            if i not in carried and new is not old and not _is_unset(old):
                raise ValueError(
                    f"'{name}' changes in the loop, so it must start as a tensor, not {old!r}"
                )
        return trips + 1, [after[i] for i in carried]

    def invariant(value: Any) -> Any:
        if id(value) in shapes:
            return TensorShape(shapes[id(value)])
        return nest.map_structure(
            lambda x: x if x is None or isinstance(x, Composite) else convert(x).shape, value
        )

    initial = [before[i] for i in carried]
    _, results = _control_flow.while_loop(
        holds,
        step,
        (0, initial),
        (TensorShape([]), [invariant(value) for value in initial]),
        maximum_iterations=options.get("maximum_iterations"),
    )
    restore(results)


def while_stmt(
    test: Block,
    body: Block,
    get_state: Block,
    set_state: Setter,
    names: Sequence[str],
    options: dict[str, Any],
) -> None:
    holds = test() if _context.executing_eagerly() else _rehearse(test)
    while not is_traced(holds):
        if not holds:
            return
        body()
        holds = test()
    _trace_loop(lambda _: test(), lambda _: body(), get_state, set_state, names, options)


def for_stmt(
    items: Iterable[Any],
    extra_test: Block | None,
    body: Callable[[Any], None],
    get_state: Block,
    set_state: Setter,
    names: Sequence[str],
    options: dict[str, Any],
) -> None:
    if not is_indexed(items):
        for item in items if extra_test is None or _may_hold(extra_test()) else ():
            if extra_test and is_traced(goes_on := extra_test()):
                if_stmt(
                    goes_on,
                    functools.partial(body, item),
                    lambda: None,
                    get_state,
                    set_state,
                    names,
                    len(names),
                )
                continue
            body(item)
            if extra_test and not _may_hold(extra_test()):
                break
        return
    count, item_at = index(items)

    def test(trips: Tensor) -> Any:
        return trips < count if extra_test is None else and_(lambda: trips < count, extra_test)

    _trace_loop(test, lambda trips: body(item_at(trips)), get_state, set_state, names, options)


def _may_hold(condition: object) -> bool:
    return is_traced(condition) or bool(condition)


def is_indexed(items: object) -> bool:
    """Whether a loop over it is traced, rather than unrolled."""
    return is_traced(items) or (hasattr(items, "_index") and not _context.executing_eagerly())


def index(items: Any) -> tuple[Any, Callable[[Tensor], Any]]:
    """How many items there are, and a function that gives each."""
    if hasattr(items, "_index"):
        return items._index()  # type: ignore[no-any-return]
    rows = convert(items)
    return length_of(rows), rows.__getitem__


def if_exp(cond: Any, if_true: Block, if_false: Block, text: str) -> Any:
    values: list[Any] = [None]

    def assign(block: Block) -> Block:
        return lambda: values.__setitem__(0, block())

    if_stmt(
        cond,
        assign(if_true),
        assign(if_false),
        lambda: tuple(values),
        lambda new: values.__setitem__(0, new[0]),
        [text],
        1,
    )
    return values[0]


def not_(value: Any) -> Any:
    return raw_ops.LogicalNot(x=value) if is_traced(value) else not value


def and_(first: Block, second: Block) -> Any:
    value = first()
    if is_traced(value):
        return _control_flow.cond(_condition(value), second, lambda: value)
    return value and second()


def or_(first: Block, second: Block) -> Any:
    value = first()
    if is_traced(value):
        return _control_flow.cond(_condition(value), lambda: value, second)
    return value or second()
