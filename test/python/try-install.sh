#!/usr/bin/env bash
# usage: try-install.sh PYTHON WHEEL_OR_URL
# Installs the package into a new environment, and runs a model with it and with its tools.
set -euo pipefail

digits=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../../examples/digits")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
"$1" -m venv "$folder"
"$folder/bin/pip" install --quiet --disable-pip-version-check "$2"
cd "$folder"

[[ $(bin/tf-run "$digits/model" --input image="$digits/images.npy") == *"[7, 6, 3, 7, 7]"* ]]
[[ $(bin/tf-model show "$digits/model") == *serving_default* ]]
[[ $(bin/tf-opt "$digits/model") == *tf.Conv2D* ]]
PATH='' bin/tf-compile "$digits/model" -o compiled
[[ $(bin/tf-exec compiled --input image="$digits/images.npy") == *"[7, 6, 3, 7, 7]"* ]]
[[ $(bin/tf-run "$digits/model" --random-inputs --device gpu-sim) == *digit:* ]]
[[ $(bin/tf-run "$digits/../../test/lit/tf-run/Inputs/affine.keras" --input "x=[[1,2]]") == *"[[9]]"* ]]
bin/python -I - "$digits" <<'END'
import sys
from importlib import metadata, resources

import numpy as np
import tfkiln as tf

serve = tf.saved_model.load(f"{sys.argv[1]}/model").signatures["serving_default"]
digits = serve(image=np.load(f"{sys.argv[1]}/images.npy"))["digit"]
assert digits.numpy().tolist() == [7, 6, 3, 7, 7]
assert tf.__version__ == metadata.version("tfkiln")
assert all((resources.files(tf) / name).is_file() for name in ["py.typed", "_native.pyi"])
END
echo "$2 installs and runs"
