// Preprocessor loops, for the interceptors' parameter and name lists.
#ifndef HIPSAN_PLATFORM_FOR_EACH_H
#define HIPSAN_PLATFORM_FOR_EACH_H

#define UNWRAP(...) __VA_ARGS__
#define LATER ()

// Each scan unrolls one more element, up to about twenty.
#define RESCAN(...) RESCAN_4(RESCAN_4(RESCAN_4(RESCAN_4(__VA_ARGS__))))
#define RESCAN_4(...) RESCAN_1(RESCAN_1(RESCAN_1(RESCAN_1(__VA_ARGS__))))
#define RESCAN_1(...) __VA_ARGS__

// MAP(f, a, b) is f(a), f(b).
#define MAP(macro, ...) __VA_OPT__(RESCAN(MAP_STEP(macro, __VA_ARGS__)))
#define MAP_STEP(macro, first, ...)                                            \
  macro(first) __VA_OPT__(, MAP_AGAIN LATER(macro, __VA_ARGS__))
#define MAP_AGAIN() MAP_STEP

// REPEAT(f, (x, y), a, b) is f(a, x, y) f(b, x, y).
#define REPEAT(macro, shared, ...)                                             \
  RESCAN(REPEAT_STEP(macro, shared, __VA_ARGS__))
#define REPEAT_STEP(macro, shared, first, ...)                                 \
  APPLY(macro, first, UNWRAP shared)                                           \
  __VA_OPT__(REPEAT_AGAIN LATER(macro, shared, __VA_ARGS__))
#define REPEAT_AGAIN() REPEAT_STEP
#define APPLY(macro, ...) macro(__VA_ARGS__)

#endif
