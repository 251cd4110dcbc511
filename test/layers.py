"""Fails if a source includes a header against the order of the layers."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
# Each may include from itself, from those before it, and the public headers.
LAYERS = ["runtime", "dialects", "lib/Model", "lib/Compiler", "lib/Execution", "lib/Api"]
INCLUDE = re.compile(r'^#include ["<](.+)[">]', re.MULTILINE)


def layer_of(path):
    return next((i for i, layer in enumerate(LAYERS) if path.startswith(layer + "/")), None)


def needs_mlir(header):
    """The op declarations, and the headers at the top of lib/Compiler, need none."""
    return (
        header.startswith("mlir/")
        or (header.startswith("dialects/") and header != "dialects/tf/OpDef.h")
        or (header.startswith("lib/Compiler/") and header.count("/") > 2)
    )


def fault(source, header):
    own, theirs = layer_of(source), layer_of(header)
    if own is None:
        is_public = "/" not in header or header.startswith(("kiln/", "tensorflow/"))
        return None if is_public else "is not public"
    if theirs is not None and theirs > own:
        return "is in a later layer"
    if source.startswith("runtime/") and header.startswith(("llvm/", "google/")):
        return "would make the runtime need a large library"
    if needs_mlir(header) and not needs_mlir(source):
        return "brings in MLIR"
    return None


def main():
    assert fault("lib/Model/Model.h", "lib/Compiler/Compile.h")
    assert fault("lib/Api/Eager/Trace.h", "mlir/IR/Value.h")
    assert fault("lib/Execution/Plan.h", "lib/Compiler/Import/Import.h")
    assert fault("include/kiln/Ops.h", "runtime/Abi.h")
    assert not fault("lib/Execution/Plan.h", "lib/Compiler/Compile.h")

    faults = [
        f"lib/{entry.name} is not one of the layers"
        for entry in (ROOT / "lib").iterdir()
        if entry.is_dir() and f"lib/{entry.name}" not in LAYERS
    ]
    for folder in ["include", *LAYERS]:
        paths = [path for path in (ROOT / folder).rglob("*") if path.suffix in (".cpp", ".h")]
        assert paths, folder
        for path in paths:
            source = str(path.relative_to(ROOT))
            for header in INCLUDE.findall(path.read_text()):
                if why := fault(source, header):
                    faults.append(f"{source}: {header} {why}")
    return "\n".join(faults) or None


if __name__ == "__main__":
    sys.exit(main())
