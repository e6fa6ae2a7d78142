"""Arrays in a device's memory for Triton's kernels, so that the tests need no PyTorch."""

import ctypes

import numpy


def call(name, *arguments):
    if status := getattr(ctypes.CDLL("libcuda.so.1"), name)(*arguments):
        raise RuntimeError(f"{name} failed with status {status}")


class Array:
    def __init__(self, values):
        self.host = numpy.array(values, order="C")
        self.dtype, self.size = self.host.dtype, ctypes.c_size_t(self.host.nbytes)
        self.address, context = ctypes.c_void_p(), ctypes.c_void_p()
        call("cuInit", 0)
        call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        call("cuCtxSetCurrent", context)
        call("cuMemAlloc_v2", ctypes.byref(self.address), self.size)
        call("cuMemcpyHtoD_v2", self.address, self.host.ctypes, self.size)

    def data_ptr(self):
        return self.address.value

    def read(self):
        call("cuMemcpyDtoH_v2", self.host.ctypes, self.address, self.size)
        return self.host


def zeros(shape):
    return Array(numpy.zeros(shape, "int32"))
