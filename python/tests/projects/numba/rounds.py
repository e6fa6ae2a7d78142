"""An arm that some waves skip, in a loop with a barrier and more rounds than a field can hold."""

import numpy
from numba import cuda


@cuda.jit
def first_threads(values, rounds):  # runs 96
    thread = cuda.threadIdx.x  # runs 96
    for step in range(rounds):  # runs 96
        if thread < step % 50:  # runs 96 * 2500
            values[thread] += values[thread + 50]  # runs 50 * sum(range(50))
        cuda.syncthreads()  # runs 96 * 2500


first_threads[1, 96](cuda.to_device(numpy.ones(100)), 2500)
