// Each side's compiler has something to say of a line that gets marks.
enum Colour { red, green };

__global__ void kernel(int *out, unsigned n) {
  if (n >= 0 && *out) { int unused = 1; }
}

int on_host(Colour colour, int n) {
  if (n = 3) n += 1;
  switch (colour) { case red: return n; }
  return 0;
}
