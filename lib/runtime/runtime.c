#include "runtime/runtime.h"
#include "runtime/device.h"
#include "runtime/errors.h"
#include "runtime/leaks.h"
#include "runtime/stats.h"
#include "runtime/watcher.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

enum { EXIT_WAIT_SECONDS = 10 };

pthread_mutex_t state_mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
uint64_t next_serial = 1;

static atomic_bool started, is_forked;

static void before_fork(void) { pthread_mutex_lock(&state_mutex); }
static void in_parent(void) { pthread_mutex_unlock(&state_mutex); }

// A child cannot use its parent's devices, and must not repeat its findings.
static void in_child(void) {
  pthread_mutex_unlock(&state_mutex);
  is_forked = devices_abandon();
  watcher_abandon();
}

static void start(void) {
  report_init();
  report_set_exit_drain(errors_collect_in_emergency);
  pthread_atfork(before_fork, in_parent, in_child);
  started = true;
}

bool runtime_init(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start);
  return flags.report;
}

static void *finish_devices(void *unused) {
  FOR_EACH_DEVICE (device)
    if (device->has_launched) {
      device_synchronize(device);
      errors_announce_gaps(device);
    }
  errors_collect();
  return unused;
}

// A program may exit while a kernel runs for ever, so another thread waits.
// That thread also has the vendor's thread-local state, which this one has
// lost.
static void wait_for_devices(void) {
  if (!watcher_is_running())
    return;
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += EXIT_WAIT_SECONDS;
  pthread_t thread;
  if (pthread_create(&thread, NULL, finish_devices, NULL) ||
      pthread_timedjoin_np(thread, NULL, &deadline))
    notice("the program exits while kernels are still running; their further "
           "accesses are not reported");
}

static void register_exit_handler(void) { atexit(wait_for_devices); }

void runtime_watch_exit(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, register_exit_handler);
}

// Runs after the program's static destructors, which may still free memory.
__attribute__((destructor)) static void finish(void) {
  if (!started || is_forked)
    return;
  errors_collect_without_counts();
  if (flags.report && flags.detect_leaks)
    leaks_report();
  stats_print();
}
