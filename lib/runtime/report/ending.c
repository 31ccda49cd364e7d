#include "runtime/report/ending.h"
#include "runtime/report/report.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

// Process ids, not booleans: a child of vfork shares this memory.
static pid_t owner, failed_process;
static bool exit_is_over;
static void (*exit_drain)(void);

static bool has_failed(void) {
  return __atomic_load_n(&failed_process, __ATOMIC_ACQUIRE) == getpid();
}

void ending_note_error(void) {
  __atomic_store_n(&failed_process, getpid(), __ATOMIC_RELEASE);
}

void report_set_exit_drain(void (*drain)(void)) {
  __atomic_store_n(&exit_drain, drain, __ATOMIC_RELEASE);
}

static _Noreturn void exit_now(int status) {
  for (;;)
    syscall(SYS_exit_group, status);
}

// Another thread may hold a stream while it waits for a kernel that hangs.
static void flush_if_free(FILE *stream) {
  if (ftrylockfile(stream))
    return;
  fflush(stream);
  funlockfile(stream);
}

void end_process(int status) {
  flush_if_free(stdout);
  flush_if_free(stderr);
  exit_now(status);
}

static _Noreturn void end_after_error(void) {
  flush_if_free(stdout);
  if (flags.abort_on_error)
    abort();
  end_process((int)flags.exitcode);
}

void report_halt_if_needed(void) {
  if (!__atomic_load_n(&failed_process, __ATOMIC_RELAXED) || !has_failed() ||
      !(flags.halt_on_error ||
        __atomic_load_n(&exit_is_over, __ATOMIC_RELAXED)))
    return;
  findings_print_totals();
  end_after_error();
}

// With exitcode=0 a program that was let go on keeps its own status.
static bool must_change_status(void) {
  return has_failed() && (flags.exitcode || flags.abort_on_error);
}

static void finish_abruptly(void) {
  if (owner != getpid())
    return;
  void (*drain)(void) =
      __atomic_exchange_n(&exit_drain, NULL, __ATOMIC_ACQUIRE);
  if (drain)
    drain();
  findings_print_totals();
  if (must_change_status())
    end_after_error();
}

__attribute__((visibility("default"))) void _exit(int status) {
  finish_abruptly();
  exit_now(status);
}

__attribute__((visibility("default"))) void _Exit(int status) { _exit(status); }

static void finish(int status, void *unused) {
  (void)status, (void)unused;
  __atomic_store_n(&exit_is_over, true, __ATOMIC_RELAXED);
  findings_print_totals();
  if (!must_change_status())
    return;
  // As exit() would have: it flushes without taking the streams' locks.
  fcloseall();
  end_after_error();
}

// A handler that is registered while destructors run comes after all of them,
// so other libraries still free their memory and write their profiles.
__attribute__((destructor)) static void finish_last(void) {
  if (owner && on_exit(finish, NULL))
    finish(0, NULL);
}

static void adopt_child(void) { owner = getpid(); }

void ending_init(void) {
  owner = getpid();
  pthread_atfork(NULL, NULL, adopt_child);
  at_quick_exit(finish_abruptly);
}
