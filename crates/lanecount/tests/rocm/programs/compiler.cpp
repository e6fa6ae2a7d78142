// Compiles two kernels with hipRTC, each in a program of its own, and runs them. It keeps their code
// in files, and takes it from there the next time.
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>

#define MUST(call) ((call) != 0 ? (void)(std::puts(#call), std::exit(1)) : (void)0)

std::string read(const std::string &path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string compile(const std::string &kernel, const char *level) {
  const std::string source = read("compiled.hip"), header = read("compiled.h");
  const char *text = header.c_str(), *name = "compiled.h", *options[] = {"-DSCALE=2", level};
  hiprtcProgram program;
  size_t size;
  MUST(hiprtcCreateProgram(&program, source.c_str(), "compiled.hip", 1, &text, &name));
  MUST(hiprtcAddNameExpression(program, kernel.c_str()));
  MUST(hiprtcCompileProgram(program, 2, options));
  MUST(hiprtcGetCodeSize(program, &size));
  std::string code(size, 0);
  MUST(hiprtcGetCode(program, code.data()));
  MUST(hiprtcDestroyProgram(&program));
  return code;
}

int main(int, char **words) {
  int *marks, last;
  MUST(hipMalloc(&marks, 64 * sizeof last));
  for (const int limit : {5, 7}) {
    const std::string number = std::to_string(limit), path = number + words[1] + ".co";
    hipModule_t module;
    hipFunction_t function;
    if (read(path).empty()) {
      const std::string code = compile("mark<" + number + ">", words[1]);
      std::ofstream(path) << code;
      MUST(hipModuleLoadData(&module, code.data()));
    } else {
      MUST(hipModuleLoad(&module, path.c_str()));
    }
    void *arguments[] = {&marks};
    MUST(hipModuleGetFunction(&function, module, ("_Z4markILi" + number + "EEvPi").c_str()));
    MUST(hipModuleLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, nullptr, arguments, nullptr));
    MUST(hipMemcpy(&last, marks + 2, sizeof last, hipMemcpyDeviceToHost));
    std::printf("%d\n", last);
    if (limit == 5) MUST(hipModuleUnload(module));
  }
}
