#!/bin/sh
# Runs the archive's tf-run with the archive's libraries, and with the cuBLAS that check.py found.
root=$(dirname "$0")
export LD_LIBRARY_PATH="$root/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}${CUBLAS_FOLDERS:+:$CUBLAS_FOLDERS}"
exec "$root/bin/tf-run" "$@"
