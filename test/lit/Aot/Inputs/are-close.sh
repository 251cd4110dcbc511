#!/bin/sh
# usage: are-close.sh EXPECTED ACTUAL [TOLERANCE]
# Compares two outputs of compiled-example.
paste "$1" "$2" | awk -v tolerance="${3:-1e-4}" '
  function abs(x) { return x < 0 ? -x : x }
  NF != 4 || $4 !~ /^-?[0-9]/ || abs($2 - $4) > tolerance * (0.2 + abs($2)) { print NR ": " $0; bad = 1; exit }
  END { exit bad || NR == 0 }'
