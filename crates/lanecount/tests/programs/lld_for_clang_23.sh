#!/bin/bash
# No package has lld 23, and lld 22 cannot read the summaries in clang 23's bitcode. This takes them
# out, and a kind of memory that LLVM 22 does not know. $CLANG_23 and $LLVM_22 say where the tools are.
set -eo pipefail
for file; do
  if [ -f "$file" ] && cmp -s -n 2 "$file" <(echo BC); then
    "$CLANG_23" -cc1 -triple amdgcn-amd-amdhsa -emit-llvm -disable-llvm-passes -x ir "$file" -o "$file.ll"
    sed -i 's/, target_mem: none//g' "$file.ll"
    "$LLVM_22/llvm-as" "$file.ll" -o "$file"
  fi
done
exec "$LLVM_22/${0##*/}" "$@"
