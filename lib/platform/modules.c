// Fat binaries, which the compiler registers, and modules, which programs load.
#include "runtime/modules.h"
#include "platform/types.h"
#include "runtime/bounds.h"
#include "runtime/errors.h"

// Only code that was compiled with checks reaches the bound names, so here
// they differ from the plain ones, which need no interposer.
static void *register_fat_binary(const Entry *entry, void *(*real)(void *),
                                 void *wrapper) {
  (void)entry;
  void *handle = real(wrapper);
  if (handle)
    module_register(handle, true);
  return handle;
}
DEFINE_FUNCTION(__hipsan___hipRegisterFatBinary, __hipRegisterFatBinary, void *,
                register_fat_binary, (void *wrapper), (wrapper))
DEFINE_FUNCTION(__hipsan___cudaRegisterFatBinary, __cudaRegisterFatBinary,
                void *, register_fat_binary, (void *wrapper), (wrapper))

INTERCEPT_AS(void, register_function,
             (__hipRegisterFunction, __cudaRegisterFunction), (void *, binary),
             (const void *, stub), (char *, function), (const char *, name),
             (int, thread_limit), (void *, thread), (void *, block),
             (void *, block_size), (void *, grid_size), (int *, wave_size)) {
  real(binary, stub, function, name, thread_limit, thread, block, block_size,
       grid_size, wave_size);
  module_add_kernel(binary, stub, name);
}

INTERCEPT_AS(void, register_variable, (__hipRegisterVar, __cudaRegisterVar),
             (void *, binary), (void *, stub), (char *, host_name),
             (const char *, name), (int, is_external), (size_t, bytes),
             (int, is_constant), (int, is_global)) {
  real(binary, stub, host_name, name, is_external, bytes, is_constant,
       is_global);
  module_add_variable(binary, (Variable){.stub = stub,
                                         .name = (char *)name,
                                         .bytes = bytes,
                                         .is_constant = is_constant});
}

INTERCEPT_AS(void, register_managed_variable, (__hipRegisterManagedVar),
             (void *, binary), (void **, pointer), (void *, initial_value),
             (const char *, name), (size_t, bytes), (unsigned, alignment)) {
  real(binary, pointer, initial_value, name, bytes, alignment);
  module_add_variable(binary, (Variable){.stub = pointer,
                                         .name = (char *)name,
                                         .bytes = bytes,
                                         .managed = pointer});
}

INTERCEPT_AS(void, unregister_fat_binary,
             (__hipUnregisterFatBinary, __cudaUnregisterFatBinary),
             (void *, binary)) {
  module_unregister(binary);
  real(binary);
}

static Status loaded(Status status, void *const *module) {
  if (!status)
    module_register(*module, false);
  return status;
}

INTERCEPT(load_module,
          (hipModuleLoad, hipModuleLoadData, hipModuleLoadFatBinary,
           cuModuleLoad, cuModuleLoadData, cuModuleLoadFatBinary),
          (void **, module), (const void *, source)) {
  return loaded(real(module, source), module);
}

INTERCEPT(load_module_with_options, (hipModuleLoadDataEx, cuModuleLoadDataEx),
          (void **, module), (const void *, image), (unsigned, count),
          (int *, options), (void **, values)) {
  return loaded(real(module, image, count, options, values), module);
}

INTERCEPT(unload_module, (hipModuleUnload, cuModuleUnload), (void *, module)) {
  module_unregister(module);
  Status status = real(module);
  errors_collect();
  return status;
}

INTERCEPT(get_function, (hipModuleGetFunction, cuModuleGetFunction),
          (void **, handle), (void *, module), (const char *, name)) {
  Status status = real(handle, module, name);
  if (!status)
    module_add_kernel(module, *handle, name);
  return status;
}

INTERCEPT(get_handle_of_stub,
          (hipGetFuncBySymbol, cudaGetFuncBySymbol, cudaGetKernel),
          (void **, handle), (const void *, stub)) {
  Status status = real(handle, stub);
  if (!status)
    kernel_add_alias(*handle, stub);
  return status;
}

// The address may be stored where only the shadow can vouch for it. A variable
// of a module without a table is known from the vendor alone.
static void adopt_if_unknown(const void *pointer) {
  if (is_in_doubt(address_of(pointer)))
    adopt(address_of(pointer));
}

INTERCEPT(get_module_variable, (hipModuleGetGlobal, cuModuleGetGlobal_v2),
          (void **, pointer), (size_t *, bytes), (void *, module),
          (const char *, name)) {
  Status status = real(pointer, bytes, module, name);
  if (!status && pointer) {
    modules_adopt_globals(module);
    adopt_if_unknown(*pointer);
  }
  return status;
}

INTERCEPT(get_symbol_address, (hipGetSymbolAddress, cudaGetSymbolAddress),
          (void **, pointer), (const void *, stub)) {
  Status status = real(pointer, stub);
  if (!status) {
    modules_adopt_variable(stub);
    adopt_if_unknown(*pointer);
  }
  return status;
}

INTERCEPT(load_library,
          (hipLibraryLoadData, hipLibraryLoadFromFile, cudaLibraryLoadData,
           cudaLibraryLoadFromFile),
          (void **, library), (const void *, source), (void *, options),
          (void *, values), (unsigned, count), (void *, library_options),
          (void *, library_values), (unsigned, library_count)) {
  NOTICE_ONCE("kernels that are loaded by %s run unchecked", entry->name);
  return real(library, source, options, values, count, library_options,
              library_values, library_count);
}

// A program that looks a function up gets hipsan's, if there is one.
INTERCEPT(look_up_function, (hipGetProcAddress), (const char *, name),
          (void **, function), (int, version), (uint64_t, options),
          (void *, result)) {
  Status status = real(name, function, version, options, result);
  void *own = status ? NULL : interceptor_of(*function);
  if (own)
    *function = own;
  return status;
}
