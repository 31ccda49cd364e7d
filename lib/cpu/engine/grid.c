// Hands out a grid's blocks, in order, to one thread for each core. A block
// that waits for a later one gets more threads, as many as would be resident.
#include "cpu/engine/worker.h"
#include "cpu/settings.h"

#include <errno.h>
#include <libiberty/demangle.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

// Waking a helper costs about this much.
#define SHORT_RUN_NANOSECONDS 50000
#define PATIENCE_NANOSECONDS 2000000

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t vacancy_opened = PTHREAD_COND_INITIALIZER;
static pthread_cond_t helper_left = PTHREAD_COND_INITIALIZER;
static Run *shared_runs;
static unsigned idle_helpers, vacancies;

// Over all grids, to tell a deadlock from a long wait.
static atomic_uint moving_workers;
static _Atomic uint64_t last_movement;

uint64_t now_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

// The program's signal handlers must not run on a fiber's small stack.
void start_thread(void *(*function)(void *), void *argument) {
  sigset_t blocked, original;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  sigdelset(&blocked, SIGILL);
  sigdelset(&blocked, SIGFPE);
  sigdelset(&blocked, SIGPROF);
  pthread_sigmask(SIG_SETMASK, &blocked, &original);
  pthread_t thread;
  if ((errno = pthread_create(&thread, NULL, function, argument)))
    fatal("cannot start a thread: %m");
  pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &original, NULL);
}

void fail_run(Worker *worker, GridResult result, const char *pattern, ...) {
  if (!atomic_compare_exchange_strong(&worker->run->result,
                                      &(GridResult){GRID_FINISHED}, result))
    return;
  char what[1024];
  va_list arguments;
  va_start(arguments, pattern);
  vsnprintf(what, sizeof what, pattern, arguments);
  va_end(arguments);
  const KernelCode *code = worker->run->grid->code;
  const uint32_t *block = worker->block->dispatch.block_id;
  const uint32_t *id = worker->block->current->id;
  // Without a fiber, a work-item makes itself known only when it calls out.
  char *thread = worker->signal && code->traits.schedule != SCHEDULE_FIBERS
                     ? NULL
                     : format(" thread (%u,%u,%u)", id[0], id[1], id[2]);
  char *demangled = cplus_demangle_v3(code->name, DMGL_PARAMS);
  notice("kernel %s, block (%u,%u,%u)%s, %s", demangled ?: code->name, block[0],
         block[1], block[2], thread ?: "", what);
  free(demangled);
  free(thread);
}

static uint32_t blocks_along(const Grid *grid, int axis) {
  return (grid->items[axis] - 1) / grid->block_size[axis] + 1;
}

uint64_t count_blocks(const Grid *grid) {
  return (uint64_t)blocks_along(grid, 0) * blocks_along(grid, 1) *
         blocks_along(grid, 2);
}

static void describe_grid(Worker *worker) {
  const Grid *grid = worker->run->grid;
  uint16_t dimensions = grid->items[2] > 1 ? 3 : grid->items[1] > 1 ? 2 : 1;
  Dispatch *dispatch = &worker->block->dispatch;
  *dispatch = (Dispatch){
      .hidden = {.dimensions = dimensions,
                 .hostcall_buffer = (uint64_t)worker->hostcalls,
                 .grid_sync =
                     grid->is_cooperative ? (uint64_t)&worker->run->sync : 0,
                 .heap = (uint64_t)grid->heap,
                 .dynamic_shared_bytes = grid->dynamic_shared_bytes},
      .packet = {.dimensions = dimensions,
                 .shared_bytes =
                     grid->static_shared_bytes + grid->dynamic_shared_bytes,
                 .arguments = (uint64_t)grid->arguments},
      .wave_lanes = grid->code->wave_lanes,
      .has_ocp_floats = grid->code->has_ocp_floats};
  for (int axis = 0; axis < 3; ++axis) {
    uint32_t items = grid->items[axis], size = grid->block_size[axis];
    dispatch->hidden.whole_blocks[axis] = items / size;
    dispatch->hidden.remainder[axis] = items % size;
    dispatch->hidden.block_size[axis] = dispatch->packet.block_size[axis] =
        size;
    dispatch->packet.grid_items[axis] = items;
  }
}

static void describe_block(Worker *worker, uint64_t index) {
  const Grid *grid = worker->run->grid;
  Dispatch *dispatch = &worker->block->dispatch;
  bool reshaped = false;
  for (int axis = 0; axis < 3; ++axis) {
    uint64_t rest = index ? index / blocks_along(grid, axis) : 0;
    uint32_t id = dispatch->block_id[axis] =
        index - rest * blocks_along(grid, axis);
    index = rest;
    uint32_t size = id < dispatch->hidden.whole_blocks[axis]
                        ? grid->block_size[axis]
                        : dispatch->hidden.remainder[axis];
    reshaped |= size != dispatch->block_size[axis];
    dispatch->block_size[axis] = size;
  }
  if (reshaped && grid->code->traits.schedule != SCHEDULE_LOOP)
    number_items(worker->block);
}

static void note_movement(int workers) {
  last_movement = now_nanoseconds();
  moving_workers += workers;
}

static void take_part(Run *run) {
  Worker *worker = acquire_worker();
  worker->run = run;
  describe_grid(worker);
  note_movement(1);
  for (uint64_t index;
       !run->result &&
       (index = atomic_fetch_add(&run->next_block, run->blocks_per_claim)) <
           run->block_count;) {
    for (uint64_t end = index + run->blocks_per_claim;
         index < end && index < run->block_count && !run->result; ++index) {
      describe_block(worker, index);
      run_block(worker);
    }
  }
  end_stall(worker);
  note_movement(-1);
  release_worker(worker);
}

static void *help(void *unused) {
  pthread_mutex_lock(&mutex);
  for (;;) {
    Run *run = shared_runs;
    while (run && !run->vacancies)
      run = run->next;
    if (!run) {
      pthread_cond_wait(&vacancy_opened, &mutex);
      continue;
    }
    --run->vacancies, --vacancies, --idle_helpers, ++run->workers;
    pthread_mutex_unlock(&mutex);
    take_part(run);
    pthread_mutex_lock(&mutex);
    ++idle_helpers;
    if (!--run->workers)
      pthread_cond_broadcast(&helper_left);
  }
  return unused;
}

// Brings the number of the run's helpers up by `count`, but not above `limit`.
static void invite(Run *run, uint64_t count, uint64_t limit) {
  pthread_mutex_lock(&mutex);
  for (; count && run->workers + run->vacancies < limit; --count) {
    ++run->vacancies;
    if (++vacancies > idle_helpers) {
      ++idle_helpers;
      start_thread(help, NULL);
    }
    pthread_cond_signal(&vacancy_opened);
  }
  pthread_mutex_unlock(&mutex);
}

bool stall(Worker *worker, bool only_waits) {
  Run *run = worker->run;
  uint64_t now = now_nanoseconds();
  if (!worker->stalled_since) {
    worker->stalled_since = now;
    note_movement(-1);
  } else if (!only_waits) {
    last_movement = now;
  }
  bool is_long = now - worker->stalled_since > PATIENCE_NANOSECONDS;
  if (is_long && moving_workers < settings()->threads &&
      run->next_block < run->block_count)
    invite(run, 1, run->grid->resident_blocks - 1);
  if (is_long && only_waits)
    nanosleep(&(struct timespec){.tv_nsec = PATIENCE_NANOSECONDS / 10}, NULL);
  else
    sched_yield();
  return !moving_workers &&
         (int64_t)(now - last_movement) >
             (int64_t)settings()->deadlock_seconds * 1000000000;
}

void end_stall(Worker *worker) {
  if (worker->stalled_since)
    note_movement(1);
  worker->stalled_since = 0;
}

static uint64_t count_helpers(const Run *run) {
  uint64_t threads = settings()->threads;
  uint64_t estimate = run->grid->code->nanoseconds_per_block * run->block_count;
  if (run->grid->is_cooperative)
    return run->block_count - 1;
  if (estimate && estimate < SHORT_RUN_NANOSECONDS)
    return 0;
  return (run->block_count < threads ? run->block_count : threads) - 1;
}

GridResult run_grid(const Grid *grid) {
  Run run = {.grid = grid,
             .block_count = count_blocks(grid),
             .blocks_per_claim = 1,
             .sync = grid->sync};
  run.sync.block_count = run.block_count;
  // A block that is claimed but not started could be the one that others await.
  if (!grid->code->traits.polls && !grid->is_cooperative)
    run.blocks_per_claim += run.block_count / (64 * settings()->threads);
  pthread_mutex_lock(&mutex);
  run.next = shared_runs;
  shared_runs = &run;
  pthread_mutex_unlock(&mutex);

  uint64_t start = now_nanoseconds(), helpers = count_helpers(&run);
  invite(&run, helpers, helpers);
  take_part(&run);

  pthread_mutex_lock(&mutex);
  while (run.workers)
    pthread_cond_wait(&helper_left, &mutex);
  vacancies -= run.vacancies;
  Run **link = &shared_runs;
  while (*link != &run)
    link = &(*link)->next;
  *link = run.next;
  pthread_mutex_unlock(&mutex);
  grid->code->nanoseconds_per_block =
      (now_nanoseconds() - start) / run.block_count + 1;
  return run.result;
}

void forget_engine_threads(void) {
  mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  vacancy_opened = helper_left = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  shared_runs = NULL;
  idle_helpers = vacancies = moving_workers = 0;
  forget_idle_workers();
}
