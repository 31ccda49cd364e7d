// Code objects and their kernels. Nothing here needs a lock.
#ifndef HIPSAN_RUNTIME_MODULES_H
#define HIPSAN_RUNTIME_MODULES_H

#include "runtime/device.h"

typedef struct Image Image;
typedef struct LoadedKernel LoadedKernel;

// A fat binary that the program registers, or a module that it loads. These
// and all that hangs on them are never freed: late findings refer to them.
typedef struct Module {
  void *handle; // NULL once it is unloaded
  bool is_fat_binary;
  bool has_table;                // registered beside the fat binary
  char table_stub, globals_stub; // only their addresses matter
  Image *_Atomic images[MAX_DEVICES];
  struct Kernel *kernels;
  struct Variable *variables;
} Module;

typedef struct Kernel {
  Module *module;
  char *name, *copy_names[HIPSAN_COPY_COUNT];
  const void *address; // its stub, or its handle in a loaded module
  char copy_stubs[HIPSAN_COPY_COUNT];
  LoadedKernel *_Atomic *_Atomic loaded; // for each device
  struct Kernel *next;
} Kernel;

// A variable that the host can name.
typedef struct Variable {
  const void *stub;
  char *name;
  uint64_t bytes;
  bool is_constant;
  void *const *managed; // where the vendor puts a managed variable's address
  struct Variable *next;
} Variable;

void module_register(void *handle, bool is_fat_binary);
void module_unregister(void *handle);

// These do nothing for a module that was not registered.
void module_add_kernel(void *handle, const void *address, const char *name);
void module_add_variable(void *handle, Variable variable);

// For the handles that a program gets for a kernel in a fat binary.
void kernel_add_alias(const void *handle, const void *stub);
Kernel *kernel_find(const void *address);
// "name__asan" and so on. The caller frees it.
char *kernel_copy_name(const Kernel *kernel, HipsanCopy copy);

bool modules_describe_variable(const void *stub, FindingObject *object);
// Makes objects of the variables beside this one, on the current device.
void modules_adopt_variable(const void *stub);
void modules_adopt_globals(void *handle);
void modules_forget_device(const Device *device);

#endif
