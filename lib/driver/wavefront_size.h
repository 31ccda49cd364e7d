/* HIP 6 needs these macros, which clang 22 no longer defines. Their value
   differs between the GPUs of one compile, so -D cannot give it. */
#if defined(__HIP__) && !defined(__AMDGCN_WAVEFRONT_SIZE)
#if defined(__AMDGCN__) && defined(__HIP_DEVICE_COMPILE__) &&                  \
    !defined(__GFX8__) && !defined(__GFX9__) && !defined(__HIPSAN_WAVE64__)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif
#ifndef __AMDGCN_WAVEFRONT_SIZE__
#define __AMDGCN_WAVEFRONT_SIZE__ __AMDGCN_WAVEFRONT_SIZE
#endif
#endif
