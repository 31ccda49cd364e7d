#include "runtime/modules.h"
#include "runtime/images.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static Map modules;                         // by handle
static Map kernels;                         // by stub, and by handle
static Map variables, modules_of_variables; // by stub

static char *copy_text(const char *text) {
  return duplicate(text, strlen(text) + 1);
}

void module_register(void *handle, bool is_fat_binary) {
  Module *module = NEW(Module, 1);
  module->handle = handle;
  module->is_fat_binary = is_fat_binary;
  HOLD(&state_mutex);
  map_put(&modules, address_of(handle), module);
}

static Module *find_module(const Map *map, const void *key) {
  HOLD(&state_mutex);
  return map_get(map, address_of(key));
}

void module_unregister(void *handle) {
  HOLD(&state_mutex);
  Module *module = map_remove(&modules, address_of(handle));
  if (!module)
    return;
  for (const Kernel *kernel = module->kernels; kernel; kernel = kernel->next)
    if (map_get(&kernels, address_of(kernel->address)) == kernel)
      map_remove(&kernels, address_of(kernel->address));
  for (const Variable *variable = module->variables; variable;
       variable = variable->next) {
    map_remove(&variables, address_of(variable->stub));
    map_remove(&modules_of_variables, address_of(variable->stub));
  }
  FOR_EACH_DEVICE (device)
    image_unload(module, device);
  module->handle = NULL;
}

// The pass gives no table to a module with neither kernels nor variables.
static void register_table(Module *module) {
  if (module->has_table || !module->is_fat_binary)
    return;
  module->has_table = true;
  platform_register_variable(module->handle, &module->table_stub,
                             HIPSAN_TABLE_SYMBOL);
  platform_register_variable(module->handle, &module->globals_stub,
                             HIPSAN_GLOBALS_SYMBOL);
}

char *kernel_copy_name(const Kernel *kernel, HipsanCopy copy) {
  char *name;
  if (asprintf(&name, "%s%s", kernel->name, hipsan_copy_suffix(copy)) < 0)
    fatal("out of host memory");
  return name;
}

static Kernel *new_kernel(Module *module, const void *address,
                          const char *name) {
  HOLD(&state_mutex);
  // Several units may define one template's kernel; the first is the one used.
  const Kernel *old = map_get(&kernels, address_of(address));
  if (old && old->address == address && old->module->handle)
    return NULL;
  Kernel *kernel = NEW(Kernel, 1);
  *kernel = (Kernel){.module = module,
                     .name = copy_text(name),
                     .address = address,
                     .next = module->kernels};
  map_put(&kernels, address_of(address), module->kernels = kernel);
  return kernel;
}

void module_add_kernel(void *handle, const void *address, const char *name) {
  Module *module = find_module(&modules, handle);
  if (!module)
    return;
  register_table(module);
  Kernel *kernel = new_kernel(module, address, name);
  if (!kernel || !module->is_fat_binary)
    return;
  // The vendor may keep the names.
  for (HipsanCopy copy = 0; copy < HIPSAN_COPY_COUNT; ++copy)
    if (copy != HIPSAN_COPY_COMPACT ||
        platform_traits()->registers_limit_blocks)
      platform_register_function(handle, &kernel->copy_stubs[copy],
                                 kernel->copy_names[copy] =
                                     kernel_copy_name(kernel, copy));
}

void module_add_variable(void *handle, Variable description) {
  Module *module = find_module(&modules, handle);
  if (!module)
    return;
  register_table(module);
  Variable *variable = duplicate(&description, sizeof description);
  variable->name = copy_text(description.name);
  HOLD(&state_mutex);
  variable->next = module->variables;
  module->variables = variable;
  map_put(&variables, address_of(variable->stub), variable);
  map_put(&modules_of_variables, address_of(variable->stub), module);
}

void kernel_add_alias(const void *handle, const void *stub) {
  HOLD(&state_mutex);
  Kernel *kernel = map_get(&kernels, address_of(stub));
  if (kernel)
    map_put(&kernels, address_of(handle), kernel);
}

Kernel *kernel_find(const void *address) {
  HOLD(&state_mutex);
  Kernel *kernel = map_get(&kernels, address_of(address));
  return kernel && kernel->module->handle ? kernel : NULL;
}

bool modules_describe_variable(const void *stub, FindingObject *object) {
  HOLD(&state_mutex);
  const Variable *variable = map_get(&variables, address_of(stub));
  if (!variable || !variable->bytes)
    return false;
  *object =
      (FindingObject){.memory = variable->is_constant ? MEMORY_CONSTANT_VARIABLE
                                                      : MEMORY_GLOBAL_VARIABLE,
                      .bytes = variable->bytes,
                      .name = variable->name};
  return true;
}

static void load_on_current_device(Module *module) {
  Device *device = module ? device_get(platform_current_device()) : NULL;
  if (device)
    image_load(module, device);
}

void modules_adopt_variable(const void *stub) {
  load_on_current_device(find_module(&modules_of_variables, stub));
}

void modules_adopt_globals(void *handle) {
  load_on_current_device(find_module(&modules, handle));
}

void modules_forget_device(const Device *device) {
  HOLD(&state_mutex);
  MAP_FOR_EACH (Module, module, &modules)
    image_unload(module, device);
}
