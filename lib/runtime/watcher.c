#include "runtime/watcher.h"
#include "runtime/errors.h"

#include <signal.h>
#include <string.h>
#include <time.h>

// The thread leaves a finding alone for three seconds: the synchronizing call
// can also tell how many lanes failed, and at which other sites.
enum { POLL_MILLISECONDS = 100, GRACE_POLLS = 30 };

static atomic_bool is_running;
static struct sigaction programs_abort_action;

static void *watch(void *unused) {
  const struct timespec interval = {.tv_nsec = POLL_MILLISECONDS * 1000000L};
  for (int polls = 0;; nanosleep(&interval, NULL)) {
    polls = errors_are_pending() ? polls + 1 : 0;
    if (polls > GRACE_POLLS) {
      errors_collect_without_counts();
      polls = 0;
    }
  }
  return unused;
}

// HIP aborts when a kernel traps or faults, and so does a failed assertion.
static void on_abort(int number) {
  sigaction(number, &programs_abort_action, NULL);
  if (errors_are_pending()) {
    errors_collect_in_emergency();
    report_halt_if_needed();
  }
  raise(number);
}

static void start(void) {
  // The program's signals are not for this thread.
  sigset_t all, programs_mask;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &programs_mask);
  pthread_t thread;
  int error = pthread_create(&thread, NULL, watch, NULL);
  pthread_sigmask(SIG_SETMASK, &programs_mask, NULL);
  if (error) {
    notice("cannot start a thread (%s), so a kernel that hangs is not reported",
           strerror(error));
  } else {
    pthread_setname_np(thread, "hipsan");
    pthread_detach(thread);
  }
  sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort},
            &programs_abort_action);
}

static void raise_flag(atomic_bool *flag) {
  if (!atomic_load_explicit(flag, memory_order_relaxed))
    *flag = true;
}

void watcher_note_launch(Device *device, bool reads_shadow) {
  raise_flag(&device->has_launched);
  if (reads_shadow)
    raise_flag(&device->may_read_shadow);
  if (!is_running && !atomic_exchange(&is_running, true))
    start();
}

bool watcher_is_running(void) { return is_running; }

void watcher_abandon(void) {
  if (atomic_exchange(&is_running, false))
    sigaction(SIGABRT, &programs_abort_action, NULL);
}
