// The flags that make a plain clang build what a request asks for.
#ifndef HIPSAN_DRIVER_CLANG_FLAGS_H
#define HIPSAN_DRIVER_CLANG_FLAGS_H

#include "driver/request.h"

// Where the vendor's headers and libraries are, and which GPU to build for.
void add_platform_flags(Words *flags, const Request *request);
void add_compile_flags(Words *flags, const Request *request, const char *clang);

// These go before the user's libraries, so that the runtime's interposers come
// first in the search order.
void add_link_flags(Words *flags, const Request *request, const char *clang);
// And these after them.
void add_platform_libraries(Words *flags, const Request *request);

#endif
