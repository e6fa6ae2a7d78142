// Has no GPU code of its own. Its arguments are a library to open, and how to end.
#include <dlfcn.h>
#include <unistd.h>

void in_static(int threads);
void in_shared(int threads);
void reset_device(void);

int main(int argc, char **argv) {
  in_static(1);
  in_shared(20);
  reset_device();
  in_shared(40);
  for (int round = 0; round < 2; ++round) {
    void *library = dlopen(argv[1], RTLD_NOW);
    ((void (*)(int))dlsym(library, "in_opened"))(100 + round);
    dlclose(library);
  }
  if (argc > 2)
    _exit(0);
}
