#!/bin/sh
# Runs the program on the emulator, and makes up its times by the advice that it was built with.
set -e
has() { grep -q "$1" advice; }
if has '"unroll": 8'; then sleep 600; fi
LD_LIBRARY_PATH=$(lanecount print emulator-dir) ./app > output
if has '"unroll": 32'; then echo wrong; else cat output; fi
test -n "$LANECOUNT_KERNEL_TIMES" || exit 0

leader=4000000 biased=2000000 together=1000000
if has ': "waves"'; then leader=3000000; fi
if has ': "lanes"'; then leader=3500000 together=990000; fi
if has '"unroll": 4'; then biased=1000000 leader=$((leader - 500000)); fi
if has '"unroll": 32'; then biased=1; fi
if has ': "waves"' && has '"unroll": 4' && test -e clash; then together=9000000; fi
printf '%s\n' "$leader leader" "$biased biased" "$together together" >> "$LANECOUNT_KERNEL_TIMES"
