// Modules that the program loads itself.
// RUN: %cc -O2 --cuda-device-only -c %S/Inputs/module.hip -o %t.checked
// RUN: %cc_plain -O2 --cuda-device-only -c %S/Inputs/module.hip -o %t.plain
// RUN: %cc -O2 %s -o %t %link_driver
// RUN: env CHECKED=%t.checked PLAIN=%t.plain %scenarios %run %t
#include "scenario.h"

struct Module {
  hipModule_t module;
  hipFunction_t kernel;
  char *block = allocate(100);
  struct {
    char *pointer;
    long offset;
    char value;
  } values = {block, 99 + bug, 7};
  void *list[3] = {&values.pointer, &values.offset, &values.value};

  explicit Module(const char *variable = "CHECKED") {
    OK(hipModuleLoad(&module, getenv(variable)));
    OK(hipModuleGetFunction(&kernel, module, "module_poke"));
  }
  ~Module() {
    OK(hipDeviceSynchronize());
    EXPECT(byte_at(block + 99) == 7);
    OK(hipModuleUnload(module));
  }
  void launch(hipStream_t stream = 0) { OK(hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, list, nullptr)); }
  void launch_buffer(size_t bytes) {
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &values, HIP_LAUNCH_PARAM_BUFFER_SIZE, &bytes, HIP_LAUNCH_PARAM_END};
    OK(hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, nullptr, extra));
  }
};

CASE(PARAMETERS) {
  // PARAMETERS: ERROR: AddressSanitizer: out-of-bounds
  // PARAMETERS: in kernel module_poke
  // PARAMETERS: module.hip:5
  Module().launch();
}

CASE(BUFFER) {
  // BUFFER: ERROR: AddressSanitizer: out-of-bounds
  // BUFFER: kernel argument 1
  Module().launch_buffer(sizeof Module::values);
}

CASE(SHORT_BUFFER) {
  // SHORT_BUFFER: ERROR: AddressSanitizer: kernel-argument
  // SHORT_BUFFER: has 16 bytes, but the kernel's arguments take 17
  Module module;
  module.values.offset = 99;
  module.launch_buffer(17 - bug);
}

CASE(CAPTURED) {
  // CAPTURED: ERROR: AddressSanitizer: out-of-bounds
  // CAPTURED: in kernel module_poke
  Module module;
  hipStream_t stream = new_stream();
  hipGraph_t graph;
  hipGraphExec_t executable;
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  module.launch(stream);
  OK(hipStreamEndCapture(stream, &graph));
  OK(hipGraphInstantiateWithFlags(&executable, graph, 0));
  OK(hipGraphLaunch(executable, stream));
}

static void touch_variable(const char *which) {
  Module module(which);
  module.values.offset = 99;
  module.launch();
  hipDeviceptr_t address;
  size_t bytes;
  OK(hipModuleGetGlobal(&address, &bytes, module.module, "module_array"));
  EXPECT(bytes == 100);
  touch_end((void *)address, bytes);
}

CASE(VARIABLE) {
  // VARIABLE-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  // VARIABLE: 'module_array'
  touch_variable("CHECKED");
}

CASE(PLAIN) {
  // PLAIN-OPTIONS: print_stats=1 remove_checks=0
  // PLAIN-TWIN: hipsan: kernel module_poke runs unchecked: it was not compiled with -fsanitize=address
  // PLAIN-TWIN: hipsan: launches 3, proved 0, checked 2, unchecked 1
  touch_variable("PLAIN");
}

#ifdef __HIP_PLATFORM_AMD__
#include <hip/hip_ext.h>

CASE(BY_THREADS) {
  // BY_THREADS: ERROR: AddressSanitizer: out-of-bounds
  // BY_THREADS: with grid (3,1,1) and block (2,1,1)
  Module module;
  OK(hipExtModuleLaunchKernel(module.kernel, 6, 1, 1, 2, 1, 1, 0, 0, module.list, nullptr));
}

CASE(COOPERATIVE) {
  // COOPERATIVE: ERROR: AddressSanitizer: out-of-bounds
  NEEDS(attribute(hipDeviceAttributeCooperativeLaunch), "no cooperative launches");
  Module module;
  OK(hipModuleLaunchCooperativeKernel(module.kernel, 1, 1, 1, 1, 1, 1, 0, 0, module.list));
}
#endif
