// Annotations for programs that carve up memory themselves. In a build without
// hipsan they compile to nothing.
#ifndef SANITIZER_HIPSAN_INTERFACE_H
#define SANITIZER_HIPSAN_INTERFACE_H

#include <stddef.h>

#ifdef __HIPSAN__

#ifdef __cplusplus
extern "C" {
#endif
void __hipsan_pool_create(const void *base, size_t bytes);
void __hipsan_pool_alloc(const void *piece, size_t bytes);
void __hipsan_pool_free(const void *piece);
void __hipsan_pool_destroy(const void *base);
#ifdef __cplusplus
}
#endif

// From here on, only pieces of this range may be accessed.
#define hipsan_pool_create(base, bytes) __hipsan_pool_create(base, bytes)
// The piece replaces those that it overlaps.
#define hipsan_pool_alloc(piece, bytes) __hipsan_pool_alloc(piece, bytes)
// Affects later launches only.
#define hipsan_pool_free(piece) __hipsan_pool_free(piece)
#define hipsan_pool_destroy(base) __hipsan_pool_destroy(base)

#else

// Uses an argument without evaluating it.
#define HIPSAN_UNUSED(argument) ((void)(0 && (argument)))
#define hipsan_pool_create(base, bytes)                                        \
  (HIPSAN_UNUSED(base), HIPSAN_UNUSED(bytes))
#define hipsan_pool_alloc(piece, bytes)                                        \
  (HIPSAN_UNUSED(piece), HIPSAN_UNUSED(bytes))
#define hipsan_pool_free(piece) HIPSAN_UNUSED(piece)
#define hipsan_pool_destroy(base) HIPSAN_UNUSED(base)

#endif

#if defined(__HIP__) || defined(__CUDA__) || defined(__CUDACC__)

#ifdef __HIPSAN__
extern "C" __attribute__((device, const, nothrow)) void *
__hipsan_narrow(const volatile void *pointer, size_t bytes);
#endif

// Returns `pointer`, through which only the next `bytes` may be accessed.
template <class T>
__attribute__((device, always_inline)) inline T *hipsan_narrow(T *pointer,
                                                               size_t bytes) {
#ifdef __HIPSAN__
  return static_cast<T *>(__hipsan_narrow(pointer, bytes));
#else
  (void)bytes;
  return pointer;
#endif
}

#endif

#endif
