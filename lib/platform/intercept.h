// How interceptors are defined, and how the vendor's functions are found.
// HIP, the CUDA runtime and the CUDA driver mostly agree on their signatures,
// so neither vendor's headers are needed, and one body serves several names.
#ifndef HIPSAN_PLATFORM_INTERCEPT_H
#define HIPSAN_PLATFORM_INTERCEPT_H

#include "platform/for_each.h"
#include "runtime/runtime.h"

#include <stdatomic.h>

// One function of a vendor's.
typedef struct {
  const char *name;
  void *_Atomic real;
  // These are set before `real` is.
  bool is_checked;    // false with report=0, and for a second vendor
  bool is_driver;     // of the CUDA driver
  bool is_per_thread; // its null stream is the thread's own
} Entry;

// A function that the library lacks becomes one that returns "not supported".
void *entry_resolve(Entry *entry);

static inline void *entry_real(Entry *entry) {
  void *real = atomic_load_explicit(&entry->real, memory_order_acquire);
  return real ? real : entry_resolve(entry);
}

// The stream that the call means, spelled the same for every variant.
static inline void *entry_stream(const Entry *entry, void *stream) {
  return !stream && entry->is_per_thread ? STREAM_PER_THREAD : stream;
}

// hipsan's function in the place of one that a vendor exports, or NULL.
void *interceptor_of(void *real);

// The vendor that the program uses.
extern atomic_bool vendor_is_hip;

// Calls a vendor's function, whose parameters must have the arguments' types.
#define TYPE_OF(value) __typeof__((void)0, value)
#define CALL_AS(result, function, ...)                                         \
  ({                                                                           \
    static Entry entry_ = {.name = #function};                                 \
    ((result (*)(MAP(TYPE_OF, __VA_ARGS__)))entry_real(&entry_))(__VA_ARGS__); \
  })
#define CALL(function, ...) CALL_AS(Status, function, __VA_ARGS__)
// The same, for hipFUNCTION or cudaFUNCTION.
#define RUNTIME(function, ...)                                                 \
  (vendor_is_hip ? CALL(hip##function, __VA_ARGS__)                            \
                 : CALL(cuda##function, __VA_ARGS__))

#define DECLARE(pair) DECLARE_ pair
#define DECLARE_(type, name) type name
#define PASS(pair) PASS_ pair
#define PASS_(type, name) name

// INTERCEPT(body, (hipFoo, cudaFoo), (type, parameter)...) { ... } exports each
// name, plain and bound. The body also gets `entry`, and the function `real`.
#define INTERCEPT(body, names, ...)                                            \
  INTERCEPT_AS(Status, body, names, __VA_ARGS__)
#define INTERCEPT_AS(result, body, names, ...)                                 \
  DEFINE_ALL(result, body, names, (MAP(DECLARE, __VA_ARGS__)),                 \
             (MAP(PASS, __VA_ARGS__)))

#define WITH_COMMA(...) __VA_OPT__(, __VA_ARGS__)
#define BODY(result, body, parameters)                                         \
  static result body(__attribute__((unused)) const Entry *entry,               \
                     result(*real) parameters WITH_COMMA parameters)
#define DEFINE_ALL(result, body, names, parameters, arguments)                 \
  BODY(result, body, parameters);                                              \
  REPEAT(DEFINE_ENTRY, (result, body, parameters, arguments), UNWRAP names)    \
  BODY(result, body, parameters)

#define DEFINE_ENTRY(function, result, body, parameters, arguments)            \
  DEFINE_FUNCTION(function, function, result, body, parameters, arguments)     \
  EXPORT result __hipsan_##function parameters                                 \
      __attribute__((alias(#function)));
#define DEFINE_FUNCTION(symbol, function, result, body, parameters, arguments) \
  EXPORT result symbol parameters {                                            \
    static Entry entry = {.name = #function};                                  \
    result(*real) parameters = entry_real(&entry);                             \
    return entry.is_checked ? body(&entry, real WITH_COMMA arguments)          \
                            : real arguments;                                  \
  }

#endif
