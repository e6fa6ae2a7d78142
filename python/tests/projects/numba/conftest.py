import numpy

# numba-cuda still asks for this name, which NumPy has dropped.
numpy.row_stack = numpy.vstack
