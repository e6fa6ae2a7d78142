"""Prints the threads of the one real launch, how many kernels it compiled, and how many it timed."""

import os
import sys

os.environ["TRITON_CACHE_DIR"] = sys.argv[1]

import triton
from arrays import zeros
from kernels import tuned

compiled, timed, measure = [], [], tuned.do_bench
triton.knobs.compilation.listener = lambda cache_hit, **_: compiled.append(not cache_hit)
# With one more launch, so that a run that times launches more often on the emulator too.
tuned.do_bench = lambda launch, **kwargs: timed.append(launch()) or measure(launch, **kwargs)
tuned[(1,)](zeros(256))
print(32 * tuned.best_config.num_warps, sum(compiled), len(timed))
