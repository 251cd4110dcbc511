"""usage: excess.py KIND COUNT. Prints a graph that has too much of something."""

import sys

SCALAR = 'attr { key: "dtype" value { type: DT_FLOAT } } attr { key: "shape" value { shape {} } }'
INPUT = f'node {{ name: "x" op: "Placeholder" {SCALAR} }}'


def function(name, *callees):
    nodes, last = "", "x"
    for i, callee in enumerate(callees):
        nodes += f'node_def {{ name: "n{i}" op: "{callee}" input: "{last}" }}'
        last = f"n{i}:y:0"
    ports = 'input_arg { name: "x" type: DT_FLOAT } output_arg { name: "y" type: DT_FLOAT }'
    result = f'ret {{ key: "y" value: "{last}" }}'
    return f'function {{ signature {{ name: "{name}" {ports} }} {nodes} {result} }}'


def program(*functions):
    return f'{INPUT} node {{ name: "y" op: "f0" input: "x" }} library {{ {" ".join(functions)} }}'


def calls(count, width=1):
    chain = (function(f"f{i}", *[f"f{i + 1}"] * width) for i in range(count))
    return program(*chain, function(f"f{count}", "Neg"))


def ranks(count):
    zero = 'attr { key: "dtype" value { type: DT_INT32 } } '
    zero += 'attr { key: "value" value { tensor { dtype: DT_INT32 } } }'
    nodes = [INPUT, f'node {{ name: "zero" op: "Const" {zero} }}']
    for i in range(count):
        source = f"n{i - 1}" if i else "x"
        nodes.append(f'node {{ name: "n{i}" op: "ExpandDims" input: ["{source}", "zero"] }}')
    return "\n".join(nodes)


KINDS = {
    "calls": calls,
    "doubling": lambda count: calls(count, width=2),
    "recursion": lambda _: program(function("f0", "f1"), function("f1", "f0")),
    "ranks": ranks,
    "messages": lambda count: "node { " + 'attr { key: "f" value { func { ' * count,
    "brackets": lambda count: "func.func @main() attributes {a = " + "[" * count,
}
print(KINDS[sys.argv[1]](int(sys.argv[2])))
