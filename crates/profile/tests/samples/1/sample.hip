struct dim3 {
  unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
extern "C" int __hipPushCallConfiguration(dim3, dim3, unsigned long = 0, void * = 0);

#define THREAD __builtin_amdgcn_workitem_id_x()
__attribute__((device)) volatile int out[100];

__attribute__((global)) void pick() {
  out[THREAD] = 0;
  if (THREAD < 70)
    out[THREAD] = 1;
}

int main() { pick<<<dim3{4, 1, 1}, dim3{100, 1, 1}>>>(); }
