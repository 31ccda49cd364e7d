// Arenas, and catching the hardware faults of the kernels that run in them.
#include "cpu/engine/worker.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#define SIGNAL_STACK_BYTES (64u << 10)
_Static_assert(sizeof(Block) < SHARED_WINDOW_OFFSET / 2,
               "a guard follows the Block");

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Worker *idle_workers;
// Unlike a thread-local variable, a key never allocates in a signal handler.
static pthread_key_t current;
static struct sigaction earlier_actions[NSIG];

static void handle_signal(int number, siginfo_t *info, void *context) {
  Worker *worker = pthread_getspecific(current);
  if (worker && worker->in_kernel && info->si_code > 0) {
    worker->signal = number;
    worker->fault_address = info->si_addr;
    const Fiber *scheduler = &worker->block->scheduler;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    registers[REG_RIP] = (greg_t)scheduler->rip;
    registers[REG_RSP] = (greg_t)scheduler->rsp;
    registers[REG_RBP] = (greg_t)scheduler->rbp;
    registers[REG_RBX] = (greg_t)scheduler->rbx;
    return;
  }
  const struct sigaction *earlier = &earlier_actions[number];
  if (earlier->sa_handler == SIG_DFL || earlier->sa_handler == SIG_IGN) {
    sigaction(number, earlier, NULL);
    raise(number);
  } else if (earlier->sa_flags & SA_SIGINFO) {
    earlier->sa_sigaction(number, info, context);
  } else {
    earlier->sa_handler(number);
  }
}

static void catch_signals(void) {
  pthread_key_create(&current, NULL);
  static const int numbers[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
  struct sigaction action = {.sa_sigaction = handle_signal,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK};
  for (size_t i = 0; i < COUNT_OF(numbers); ++i)
    sigaction(numbers[i], &action, &earlier_actions[numbers[i]]);
}

static Worker *create_worker(void) {
  char *reserved = mmap(NULL, 2 * ARENA_BYTES, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (reserved == MAP_FAILED)
    fatal("cannot reserve memory for a block: %m");
  char *arena = (char *)align_up((uintptr_t)reserved, ARENA_BYTES);
  munmap(reserved, arena - reserved);
  munmap(arena + ARENA_BYTES, reserved + ARENA_BYTES - arena);
  if (mprotect(arena, SHARED_WINDOW_OFFSET / 2, PROT_READ | PROT_WRITE) ||
      mprotect(arena + SHARED_WINDOW_OFFSET, ARENA_BYTES - SHARED_WINDOW_OFFSET,
               PROT_READ | PROT_WRITE))
    fatal("cannot map memory for a block: %m");
  // Only the top of each stack is touched.
  madvise(arena, ARENA_BYTES, MADV_NOHUGEPAGE);
  Worker *worker = allocate(sizeof *worker);
  worker->block = (Block *)arena;
  worker->hostcalls = create_hostcalls();
  return worker;
}

// The engine's threads never exit, so their signal stacks are never freed.
static void provide_signal_stack(void) {
  static _Thread_local bool provided;
  stack_t stack;
  if (!provided && !sigaltstack(NULL, &stack) && stack.ss_flags & SS_DISABLE)
    sigaltstack(&(stack_t){.ss_sp = allocate(SIGNAL_STACK_BYTES),
                           .ss_size = SIGNAL_STACK_BYTES},
                NULL);
  provided = true;
}

Worker *acquire_worker(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, catch_signals);
  provide_signal_stack();
  pthread_mutex_lock(&mutex);
  Worker *worker = idle_workers;
  if (worker)
    idle_workers = worker->next;
  pthread_mutex_unlock(&mutex);
  worker = worker ?: create_worker();
  pthread_setspecific(current, worker);
  return worker;
}

void release_worker(Worker *worker) {
  pthread_setspecific(current, NULL);
  pthread_mutex_lock(&mutex);
  worker->next = idle_workers;
  idle_workers = worker;
  pthread_mutex_unlock(&mutex);
}

void forget_idle_workers(void) {
  mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  idle_workers = NULL;
}
