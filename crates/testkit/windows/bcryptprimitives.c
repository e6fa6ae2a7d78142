// Rust's source of random numbers, which Windows 10 has and Wine 8 lacks.

unsigned char SystemFunction036(void *, unsigned);

__declspec(dllexport) int ProcessPrng(void *bytes, unsigned long long length) {
  return SystemFunction036(bytes, length);
}
