// From the image that a HIP program registers to code that the host can run.
#ifndef HIPSAN_CPU_CODE_H
#define HIPSAN_CPU_CODE_H

#include "cpu/support.h"

typedef struct {
  const void *data;
  size_t size;
} Bytes;

// code_object.c
typedef struct {
  char arch[32];
  Bytes bitcode;
  uint64_t hash[2]; // of the bitcode
  struct Elf *elf;
  void *storage;
} CodeObject;

typedef enum {
  IMAGE_OK,
  IMAGE_DAMAGED,
  IMAGE_LACKS_ARCH,
  IMAGE_LACKS_BITCODE
} ImageStatus;

// What the real code generator made of a kernel.
typedef struct {
  uint32_t shared_bytes, private_bytes, wave_lanes;
} KernelResources;

// `image` is a code object or an offload bundle, whose size may be SIZE_MAX if
// it is not known. A null `arch` takes the first AMD target.
ImageStatus open_code_object(Bytes image, const char *arch, CodeObject *object);
void close_code_object(CodeObject *object);
KernelResources kernel_resources(const CodeObject *object, const char *kernel);

// cache.c: the kernel's ELF object or, for a null name, that of the module's
// variables. The caller frees it. On failure it is empty and the cause is told.
Bytes compile(const CodeObject *object, const char *kernel);
Bytes read_file(int descriptor);

// loader.c
typedef struct LoadedObject LoadedObject;
// Takes ownership of `elf`. Undefined symbols come from `imports` or libc.
LoadedObject *load_object(Bytes elf, const LoadedObject *imports);
// A function of the C library itself, never a host sanitizer's interceptor.
// That would check device accesses as the host's, and get lost on a fiber's
// stack.
void *find_in_libraries(const char *name);
void unload_object(LoadedObject *object);
void *find_symbol(const LoadedObject *object, const char *prefix,
                  const char *name, size_t *size);

#endif
