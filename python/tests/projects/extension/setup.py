"""Builds `extension.cu` in the way that packages do."""

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

setup(
    name="extension",
    py_modules=[],
    ext_modules=[CUDAExtension("extension", ["extension.cu"])],
    cmdclass={"build_ext": BuildExtension},
)
