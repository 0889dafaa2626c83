// Compiles a file with NVRTC: nvrtc [OPTION...] FILE -o PTX
#include <fstream>
#include <iostream>
#include <iterator>
#include <nvrtc.h>
#include <string>

int main(int count, char **arguments) {
  const char *input = arguments[count - 3], *output = arguments[count - 1];
  std::ifstream file(input);
  std::string source(std::istreambuf_iterator<char>(file), {});

  nvrtcProgram program;
  nvrtcCreateProgram(&program, source.c_str(), input, 0, nullptr, nullptr);
  nvrtcResult result = nvrtcCompileProgram(program, count - 4, arguments + 1);

  size_t size = 0;
  nvrtcGetProgramLogSize(program, &size);
  std::string log(size, '\0');
  nvrtcGetProgramLog(program, log.data());
  std::cerr << log.c_str();
  if (result != NVRTC_SUCCESS)
    return 1;

  nvrtcGetPTXSize(program, &size);
  std::string ptx(size, '\0');
  nvrtcGetPTX(program, ptx.data());
  std::ofstream(output) << ptx.c_str();
}
