// A code object loaded on one device. Kernels are compiled at their first
// launch.
#include "cpu/api/api.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct ihipModule_t {
  HandleKind kind;
  int device;
  CodeObject source;
  LoadedObject *variables;
  ARRAY(Kernel *) kernels;
  ARRAY(void *) tracked_variables;
} Module;

static hipError_t explain(ImageStatus status) {
  static bool told[IMAGE_LACKS_BITCODE + 1];
  if (status == IMAGE_LACKS_ARCH && !told[status])
    notice("a module has no code for %s; HIPSAN_CPU_ARCH picks another target",
           device_arch());
  if (status == IMAGE_LACKS_BITCODE && !told[status])
    notice("a module holds only AMD machine code, which cannot run here; "
           "build it with hipsan-cc");
  told[status] = true;
  return status == IMAGE_OK        ? hipSuccess
         : status == IMAGE_DAMAGED ? hipErrorInvalidImage
                                   : hipErrorNoBinaryForGpu;
}

hipError_t load_module(Bytes image, int device, hipModule_t *module) {
  CodeObject source;
  ImageStatus status = open_code_object(image, device_arch(), &source);
  // A program that only loads modules has not told which target it is for.
  if (status == IMAGE_LACKS_ARCH && !settings()->arch)
    status = open_code_object(image, NULL, &source);
  TRY(explain(status));
  LoadedObject *variables = load_object(compile(&source, NULL), NULL);
  if (!variables) {
    close_code_object(&source);
    return fail(hipErrorInvalidImage);
  }
  *module = add_handle(allocate(sizeof(Module)), HANDLE_MODULE);
  (*module)->device = device;
  (*module)->source = source;
  (*module)->variables = variables;
  return hipSuccess;
}

void unload_module(Module *module) {
  remove_handle(module);
  finish_device(&devices[module->device]);
  FOR_EACH (kernel, module->kernels) {
    remove_handle(*kernel);
    unload_object((*kernel)->object);
    free((void *)(*kernel)->code.name);
    free(*kernel);
  }
  FOR_EACH (variable, module->tracked_variables) {
    destroy_allocation(find_allocation(*variable));
  }
  CLEAR(module->kernels);
  CLEAR(module->tracked_variables);
  unload_object(module->variables);
  close_code_object(&module->source);
  free(module);
}

hipError_t get_kernel(Module *module, const char *name, Kernel **result) {
  FOR_EACH (kernel, module->kernels) {
    if (!strcmp((*kernel)->code.name, name))
      ANSWER(result, *kernel);
  }
  const Signature *signature =
      find_symbol(module->variables, SIGNATURE_PREFIX, name, NULL);
  KernelResources resources = kernel_resources(&module->source, name);
  REQUIRE(signature && resources.wave_lanes, hipErrorNotFound);
  Kernel *kernel = add_handle(allocate(sizeof *kernel), HANDLE_KERNEL);
  kernel->module = module;
  kernel->signature = signature;
  kernel->resources = resources;
  kernel->max_dynamic_shared_bytes =
      (int)(shared_memory_limit() - resources.shared_bytes);
  kernel->code.name = format("%s", name);
  kernel->code.wave_lanes = resources.wave_lanes;
  kernel->code.has_ocp_floats = !starts_with(
      *module->source.arch ? module->source.arch : device_arch(), "gfx94");
  PUSH(module->kernels, kernel);
  ANSWER(result, kernel);
}

hipError_t compile_kernel(Kernel *kernel) {
  KernelCode *code = &kernel->code;
  if (!kernel->object) {
    kernel->object = load_object(compile(&kernel->module->source, code->name),
                                 kernel->module->variables);
    REQUIRE(kernel->object, hipErrorInvalidImage);
    code->entry = find_symbol(kernel->object, "", ENTRY_SYMBOL, NULL);
    code->traits =
        *(KernelTraits *)find_symbol(kernel->object, "", TRAITS_SYMBOL, NULL);
  }
  REQUIRE(code->traits.stack_bytes <=
              MAX_STACK_BYTES * (code->traits.schedule == SCHEDULE_FIBERS
                                     ? 1
                                     : MAX_BLOCK_ITEMS),
          hipErrorLaunchOutOfResources);
  return hipSuccess;
}

void *get_variable(Module *module, const char *name, size_t *bytes) {
  void *address = find_symbol(module->variables, VARIABLE_PREFIX, name, bytes);
  if (address && *bytes && !find_allocation(address)) {
    track(address, *bytes, MEMORY_VARIABLE, module->device);
    PUSH(module->tracked_variables, address);
  }
  return address;
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
  API_CALL;
  VALID(module && image);
  return load_module((Bytes){image, SIZE_MAX}, current_device()->id, module);
}

hipError_t hipModuleLoadDataEx(hipModule_t *module, const void *image,
                               unsigned option_count, hipJitOption *options,
                               void **values) {
  (void)option_count, (void)options, (void)values; // HIP ignores them too
  return hipModuleLoadData(module, image);
}

hipError_t hipModuleLoad(hipModule_t *module, const char *path) {
  API_CALL;
  VALID(module && path);
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  REQUIRE(descriptor >= 0, hipErrorFileNotFound);
  Bytes image = read_file(descriptor);
  close(descriptor);
  hipError_t error = load_module(image, current_device()->id, module);
  free((void *)image.data);
  return error;
}

hipError_t hipModuleUnload(hipModule_t module) {
  API_CALL;
  REQUIRE(is_handle(module, HANDLE_MODULE),
          module ? hipErrorNotFound : hipErrorInvalidHandle);
  unload_module(module);
  return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module,
                                const char *name) {
  API_CALL;
  VALID(function && name && *name);
  REQUIRE(is_handle(module, HANDLE_MODULE), hipErrorInvalidHandle);
  return get_kernel(module, name, function);
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t *address, size_t *bytes,
                              hipModule_t module, const char *name) {
  API_CALL;
  VALID((address || bytes) && name && *name);
  REQUIRE(is_handle(module, HANDLE_MODULE), hipErrorInvalidHandle);
  size_t size;
  void *variable = get_variable(module, name, &size);
  REQUIRE(variable, hipErrorNotFound);
  if (address)
    *address = variable;
  if (bytes)
    *bytes = size;
  return hipSuccess;
}

const char *hipKernelNameRef(const hipFunction_t function) {
  LOCKED;
  return is_handle(function, HANDLE_KERNEL) ? function->code.name : NULL;
}
