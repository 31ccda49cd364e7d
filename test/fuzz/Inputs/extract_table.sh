#!/usr/bin/env bash
# Prints the kernel table of a code object. It starts with its magic number.
set -euo pipefail
read -r _ size _ < <(llvm-nm -S -t d "$1" | grep ' __hipsan_table$')
IFS=: read -r offset _ < <(grep -abo HSAN "$1")
dd if="$1" bs=1 skip="$offset" count=$((10#$size)) status=none
