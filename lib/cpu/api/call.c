// What all entry points share: the lock, the last error and handles.
#include "cpu/api/api.h"

#include <dlfcn.h>
#include <search.h>
#include <stdio.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *handles;

static _Thread_local unsigned depth;
static _Thread_local hipError_t last_result, last_failure;

bool lock_api(void) {
  if (!depth++)
    pthread_mutex_lock(&mutex);
  return true;
}

void unlock_api(void) {
  if (!--depth)
    pthread_mutex_unlock(&mutex);
}

void wait_on(pthread_cond_t *condition) {
  pthread_cond_wait(condition, &mutex);
}

bool begin_call(void) {
  last_result = hipSuccess;
  return lock_api();
}

void end_call(const bool *unused) {
  (void)unused;
  unlock_api();
}

hipError_t fail(hipError_t error) {
  if (error != hipErrorNotReady)
    last_failure = error;
  return last_result = error;
}

static _Atomic hipError_t unnoticed_fault;

void set_fault(Device *device, hipError_t fault) {
  unnoticed_fault = device->fault = fault;
}

void acknowledge(hipError_t error) {
  atomic_compare_exchange_strong(&unnoticed_fault, &error, hipSuccess);
}

// ROCm 6 aborts the process instead, so many programs check for nothing.
static void fail_if_unnoticed(int status, void *unused) {
  (void)unused;
  if (status || !unnoticed_fault)
    return;
  fflush(NULL);
  fatal("a kernel failed, and the program did not look at the error");
}

// In HIP 6 every call replaces the last error; in HIP 7 only a failure does.
hipError_t hipPeekAtLastError(void) {
  return settings()->hip_major >= 7 ? last_failure : last_result;
}

hipError_t hipGetLastError(void) {
  hipError_t error = hipPeekAtLastError();
  acknowledge(error);
  last_result = last_failure = hipSuccess;
  return error;
}

hipError_t hipExtGetLastError(void) {
  hipError_t error = last_result;
  last_result = hipSuccess;
  return error;
}

// For stubs.c.
int unsupported_call(const char *name, bool *was_told) {
  LOCKED;
  if (!*was_told)
    notice("%s is not supported", name);
  *was_told = true;
  return fail(hipErrorNotSupported);
}

hipError_t hipGetProcAddress(const char *name, void **function, int version,
                             uint64_t flags,
                             hipDriverProcAddressQueryResult *status) {
  API_CALL;
  Dl_info self;
  VALID(name && function && !flags && dladdr(&mutex, &self));
  void *library = dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  char *revised = format("%sR0600", name);
  *function =
      (version >= 600 ? dlsym(library, revised) : NULL) ?: dlsym(library, name);
  free(revised);
  if (status)
    *status = *function ? HIP_GET_PROC_ADDRESS_SUCCESS
                        : HIP_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  VALID(*function);
  return hipSuccess;
}

static int compare_addresses(const void *left, const void *right) {
  return (left > right) - (left < right);
}

void *add_handle(void *object, HandleKind kind) {
  *(HandleKind *)object = kind;
  if (!tsearch(object, &handles, compare_addresses))
    fatal("the host is out of memory");
  return object;
}

void remove_handle(const void *object) {
  tdelete(object, &handles, compare_addresses);
}

bool is_handle(const void *object, HandleKind kind) {
  return tfind(object, &handles, compare_addresses) &&
         *(const HandleKind *)object == kind;
}

static void before_fork(void) { lock_api(); }

// Pending work stays with the parent.
static void in_forked_child(void) {
  forget_engine_threads();
  forget_stream_threads();
  unlock_api();
}

__attribute__((constructor)) static void watch_process(void) {
  on_exit(fail_if_unnoticed, NULL);
  pthread_atfork(before_fork, unlock_api, in_forked_child);
}
