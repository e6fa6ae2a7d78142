#!/bin/bash
# $CLANG under another release's number, in the listing of jobs that it writes to standard error.
set -o pipefail
"$CLANG" "$@" 2>&1 | sed -E 's/clang version [0-9]+/clang version 99/' >&2
