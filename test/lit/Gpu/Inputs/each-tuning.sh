#!/bin/sh
# usage: each-tuning.sh SCRATCH FILE PREFIX [TOLERANCE]
# For each line "// PREFIX: TUNING" of FILE, puts that in place of its "#tuning" and
# fails unless the simulator's results are close to the CPU's.
set -eu
scratch=$1
sed 's/{gpu.tuning = #tuning}//' "$2" >"$scratch.mlir"
tf-run "$scratch.mlir" --random-inputs --device cpu --save "$scratch.cpu.npz" >/dev/null
sed -n "s|^// $3: ||p" "$2" >"$scratch.tunings"
test -s "$scratch.tunings"
while read -r tuning; do
  echo "$tuning"
  sed "s/#tuning/$tuning/" "$2" >"$scratch.mlir"
  tf-run "$scratch.mlir" --random-inputs --device gpu-sim --save "$scratch.gpu.npz" >/dev/null
  kiln-compare-npz "$scratch.cpu.npz" "$scratch.gpu.npz" "${4:-1e-5}"
done <"$scratch.tunings"
