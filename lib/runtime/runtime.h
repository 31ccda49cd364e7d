// The state that all parts share, and the life of the process.
#ifndef HIPSAN_RUNTIME_RUNTIME_H
#define HIPSAN_RUNTIME_RUNTIME_H

#include "runtime/platform.h"
#include "runtime/report/report.h"

#include <pthread.h>

// Guards every map and object. It is never held across a vendor's call or a
// report, so it may be taken under any other lock, and from stream callbacks.
extern pthread_mutex_t state_mutex;

static inline pthread_mutex_t *acquire(pthread_mutex_t *mutex) {
  pthread_mutex_lock(mutex);
  return mutex;
}
static inline void release(pthread_mutex_t **mutex) {
  pthread_mutex_unlock(*mutex);
}
// Holds `mutex` to the end of the enclosing block.
#define HOLD(mutex)                                                            \
  __attribute__((cleanup(release), unused)) pthread_mutex_t *held_ =           \
      acquire(mutex)

// The serial of the next launch. Needs the state mutex.
extern uint64_t next_serial;

// Returns whether hipsan is switched on.
bool runtime_init(void);

// Call once the vendor is initialized, so that hipsan's exit handler runs
// before the vendor's.
void runtime_watch_exit(void);

#endif
