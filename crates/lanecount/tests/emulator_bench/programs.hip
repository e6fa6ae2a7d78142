// All benchmark programs that build as HIP, in one unit, since HIP's headers take most of the time
// to compile. The first argument names the program, and the second says how often to run it.
#include "harness.h"

#include <climits>

namespace collatz_program {
#include "collatz.cu"
}
namespace histogram_program {
#include "histogram.cu"
}
namespace kdtree_program {
#include "kdtree.cu"
}
namespace matmul_program {
#include "matmul.cu"
}
namespace raytrace_program {
#include "raytrace.cu"
}
namespace reduction_program {
#include "reduction.cu"
}
namespace registers_program {
#include "registers.cu"
}
namespace scan_program {
#include "scan.cu"
}
namespace seam_program {
#include "seam.cu"
}
namespace sort_program {
#include "sort.cu"
}
namespace spmv_program {
#include "spmv.cu"
}
namespace stencil_program {
#include "stencil.cu"
}
namespace stream_program {
#include "stream.cu"
}
namespace templates_program {
#include "templates.cu"
}

int repeat(int (*program)(int, char **), int runs) {
  char name[] = "program", size[] = "--small";
  char *arguments[] = {name, size, nullptr};
  int status = EXIT_SUCCESS;
  while (runs-- > 0 && status == EXIT_SUCCESS)
    status = program(2, arguments);
  return status;
}

#define OFFER(name) \
  if (std::strcmp(argv[1], #name) == 0) \
  return repeat(name##_program::main, std::atoi(argv[2]))

int main(int, char **argv) {
  OFFER(collatz);
  OFFER(histogram);
  OFFER(kdtree);
  OFFER(matmul);
  OFFER(raytrace);
  OFFER(reduction);
  OFFER(registers);
  OFFER(scan);
  OFFER(seam);
  OFFER(sort);
  OFFER(spmv);
  OFFER(stencil);
  OFFER(stream);
  OFFER(templates);
  std::fprintf(stderr, "%s is missing from %s\n", argv[1], __FILE__);
  return EXIT_FAILURE;
}
