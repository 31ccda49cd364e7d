#include "platform/intercept.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

typedef struct {
  const char *prefix;
  const char *sonames[3]; // for a program that has not loaded it
  void *_Atomic handle;
} Library;

static Library hip = {"libamdhip64.so",
                      {"libamdhip64.so.7", "libamdhip64.so.6"},
                      NULL},
               cuda = {"libcudart",
                       {"libcudart.so.13", "libcudart.so.12"},
                       NULL},
               driver = {"libcuda.so", {"libcuda.so.1"}, NULL};

atomic_bool vendor_is_hip;
static Library *_Atomic vendor;
static atomic_bool is_interposed;

// By handle, since the library may come before hipsan in the search order, or
// not be in it at all.
static void *open_library(Library *library) {
  if (library->handle)
    return library->handle;
  const char *path = find_loaded_library(library->prefix);
  void *handle = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  for (const char **name = library->sonames; !handle && *name; ++name)
    handle = dlopen(*name, RTLD_LAZY);
  return library->handle = handle;
}

static bool is_own(void *symbol) {
  Dl_info found, own;
  return dladdr(symbol, &found) && dladdr((void *)entry_resolve, &own) &&
         found.dli_fbase == own.dli_fbase;
}

// Every call has come here only if hipsan was loaded before the vendor's
// library, and is first in the program's own search order.
static bool comes_first(const Library *library, const char *function) {
  struct link_map *earlier = NULL;
  dlinfo(library->handle, RTLD_DI_LINKMAP, &earlier);
  while (earlier && !is_own(earlier->l_ld))
    earlier = earlier->l_prev;
  return earlier && is_own(dlsym(dlopen(NULL, RTLD_LAZY), function));
}

void *interceptor_of(void *real) {
  Dl_info theirs, own;
  if (!dladdr(real, &theirs) || !theirs.dli_sname ||
      !dladdr((void *)entry_resolve, &own))
    return NULL;
  void *found =
      dlsym(dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD), theirs.dli_sname);
  return is_own(found) ? found : NULL;
}

static bool select_vendor(Library *library) {
  if (!vendor) {
    if (!open_library(library)) {
      NOTICE_ONCE("calls of the CUDA driver are not checked, since the CUDA "
                  "runtime (libcudart.so) cannot be loaded");
      return false;
    }
    is_interposed =
        comes_first(library, library == &hip ? "hipMalloc" : "cudaMalloc");
    Library *none = NULL;
    atomic_compare_exchange_strong(&vendor, &none, library);
  }
  vendor_is_hip = vendor == &hip;
  if (vendor != library)
    NOTICE_ONCE("the program uses both HIP and CUDA; only %s is checked",
                vendor_is_hip ? "HIP" : "CUDA");
  return vendor == library;
}

bool platform_is_interposed(void) { return is_interposed; }

static Status not_supported(void) { return STATUS_NOT_SUPPORTED; }

static bool ends_with(const char *text, const char *end) {
  return strlen(text) >= strlen(end) &&
         !strcmp(text + strlen(text) - strlen(end), end);
}

void *entry_resolve(Entry *entry) {
  const char *name = entry->name;
  Library *library = strstr(name, "cuda") ? &cuda
                     : name[0] == 'c'     ? &driver
                                          : &hip;
  void *handle = open_library(library);
  // Without a driver the CUDA runtime fails by itself, with the right error.
  if (!handle && library != &driver) {
    runtime_init();
    fatal("the program calls %s, but %s cannot be loaded: %s", name,
          library->prefix, dlerror());
  }
  void *real = handle ? dlsym(handle, name) : NULL;
  bool is_checked =
      runtime_init() && real && select_vendor(library == &hip ? &hip : &cuda);
  HOLD(&state_mutex);
  if (entry->real)
    return entry->real;
  entry->is_checked = is_checked;
  entry->is_driver = library == &driver;
  entry->is_per_thread = ends_with(name, "_spt") || ends_with(name, "_ptsz") ||
                         ends_with(name, "_ptds");
  return entry->real = real ? real : (void *)not_supported;
}
