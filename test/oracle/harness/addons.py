"""The ops that tensorflow-text registers, which TensorFlow itself does not know."""

import re
from pathlib import Path

_TABLE = (Path(__file__).parents[3] / "docs/ops.md").read_text().partition("\n## Text\n")[2]

TEXT_OPS = frozenset(re.findall(r"^\| `(.+?)`", _TABLE.partition("\n## ")[0], re.MULTILINE))
