// Launches `divide` with the width, the offset and the step that it is given, and checks each result.
#include <stdlib.h>

#include "in_ptx.cu"

int main(int, char **arguments) {
  const int width = atoi(arguments[1]);
  const Scale scale = {short(atoi(arguments[2])), float(atoi(arguments[3]))};
  float *out;
  if (cudaMallocManaged(&out, 64 * sizeof *out))
    return 2;
  divide<<<1, 128>>>(out + 8, width, scale, 1);
  if (cudaDeviceSynchronize())
    return 2;
  // Any of the threads that share a place may write last. Steps are powers of two, and so exact.
  for (int place = 0; place < width; ++place) {
    const float thread = 130 - out[8 + place + scale.offset] * scale.step;
    if (thread != int(thread) || thread >= 128 || int(thread) % width != place)
      return 1;
  }
}
