#!/bin/sh
# usage: upstream-is-safe.sh SCRATCH MODEL
# At each stage, tf-opt must read back what it printed, and upstream's passes must leave a
# module that the rest of the pipeline takes. Where tf-run takes it too, the results must stay.
set -eu
scratch=$1
model=$2
tf-run "$model" --random-inputs --save "$scratch.plain.npz" >/dev/null
for stage in verify-each to-inlined to-decomposed to-fused to-outlined to-planned to-vector \
  to-llvm to-fused=gpu to-planned=gpu to-nvvm; do
  echo "$stage"
  tf-opt "$model" --$stage -o "$scratch.printed.mlir"
  tf-opt "$scratch.printed.mlir" -o "$scratch.again.mlir"
  tf-opt "$scratch.printed.mlir" --inline --canonicalize --cse --symbol-dce -o "$scratch.tidy.mlir"
  case $stage in
  verify-each | to-inlined | to-decomposed | to-fused)
    tf-run "$scratch.tidy.mlir" --random-inputs --save "$scratch.tidy.npz" >/dev/null
    kiln-compare-npz "$scratch.plain.npz" "$scratch.tidy.npz"
    ;;
  to-outlined) tf-opt "$scratch.tidy.mlir" --exec-plan-memory --cpu-emit --lower-to-llvm ;;
  to-planned) tf-opt "$scratch.tidy.mlir" --cpu-emit --lower-to-llvm ;;
  to-planned=gpu) tf-opt "$scratch.tidy.mlir" --gpu-emit ;;
  to-fused=gpu) tf-opt "$scratch.tidy.mlir" --exec-outline-kernels --exec-plan-memory ;;
  *) tf-opt "$scratch.tidy.mlir" --lower-to-llvm ;;
  esac >/dev/null
done
