// Runs one block's fibers on one thread, a wave at a time.
#include "cpu/engine/worker.h"

#include <sched.h>
#include <signal.h>

// Enough for a hostcall, which keeps printf's output in order. A prime, so that
// turns end at each of a loop's polls.
#define POLLS_PER_TURN 13
// A short retry must not cost the rest of a time slice.
#define PAUSES_PER_YIELD 4096
#define MAX_WAVES (MAX_BLOCK_ITEMS / 32)

// For the loops over a wave that run at every wait.
#define VECTORIZED __attribute__((target_clones("avx512f", "avx2", "default")))

typedef struct {
  unsigned first, count;
  uint64_t lanes;
  uint64_t ready;    // the lanes that run next
  uint64_t chained;  // the lanes whose fibers are linked to run in turn
  uint64_t position; // of the ready lanes
  unsigned polls;
  bool at_barrier;
} Wave;

static Fiber *first_ready(Block *block, const Wave *wave) {
  return &block->fibers[wave->first + __builtin_ctzll(wave->ready)];
}

static void chain_ready_lanes(Block *block, Wave *wave) {
  if (wave->chained == wave->ready)
    return;
  Fiber *last = &block->scheduler;
  for (uint64_t rest = wave->ready; rest; rest &= rest - 1)
    last = last->next = &block->fibers[wave->first + __builtin_ctzll(rest)];
  last->next = &block->scheduler;
  wave->chained = wave->ready;
}

// Saves the registers that SWITCH_FIBER leaves to its caller.
void leave_scheduler(Fiber *scheduler, Fiber *fiber);
__asm__(".pushsection .text\n leave_scheduler:\n"
        "push %r12\n push %r13\n push %r14\n push %r15\n"
        "call 1f\n"
        "pop %r15\n pop %r14\n pop %r13\n pop %r12\n"
        "pop %rax\n jmp *%rax\n" // a return would be mispredicted
        "1:" SWITCH_FIBER("rdi", "rsi") ".popsection");

static void enter_kernel(Worker *worker) {
  worker->in_kernel = true;
  leave_scheduler(&worker->block->scheduler, worker->block->current);
  worker->in_kernel = false;
}

static void report_signal(Worker *worker) {
  if (worker->signal == SIGSEGV || worker->signal == SIGBUS)
    fail_run(worker, GRID_BAD_ADDRESS, "had a memory access fault at %p",
             worker->fault_address);
  else
    fail_run(worker, GRID_FAILED, "ran into undefined behaviour (%s)",
             strsignal(worker->signal));
  worker->signal = 0;
}

// Runs the ready lanes until each waits. Returns false if the launch failed.
static bool run_lanes(Worker *worker, Wave *wave) {
  Block *block = worker->block;
  if (worker->run->grid->code->traits.schedule == SCHEDULE_FIBERS) {
    chain_ready_lanes(block, wave);
    block->current = first_ready(block, wave);
  } else {
    block->first_item = wave->first;
    block->item_count = wave->count;
    block->position = wave->position;
    block->current = &block->only_fiber;
  }
  while (!atomic_load_explicit(&worker->run->result, memory_order_relaxed)) {
    block->request = REQUEST_NONE;
    enter_kernel(worker);
    if (block->request == REQUEST_HOSTCALL)
      wave->polls = 0;
    if (worker->signal)
      report_signal(worker);
    else if (block->request == REQUEST_NONE)
      return true;
    else if (block->request == REQUEST_FAULT)
      fail_run(worker, GRID_FAILED, "%s", block->fault);
    else if (block->request == REQUEST_HOSTCALL)
      serve_hostcalls(worker);
    else if (++worker->pauses % PAUSES_PER_YIELD == 0)
      sched_yield();
  }
  return false;
}

// The lanes furthest behind go next; the others wait for them to catch up.
VECTORIZED static uint64_t choose_lanes(const Block *block, Wave *wave) {
  const uint64_t *positions = &block->positions[wave->first];
  uint64_t lowest = positions[0], differences = 0;
  for (unsigned lane = 0; lane < wave->count; ++lane)
    differences |= positions[lane] ^ lowest;
  wave->ready = wave->lanes;
  if (!differences)
    return lowest;
  for (unsigned lane = 0; lane < wave->count; ++lane)
    lowest = positions[lane] < lowest ? positions[lane] : lowest;
  wave->ready = 0;
  for (unsigned lane = 0; lane < wave->count; ++lane)
    wave->ready |= (uint64_t)(positions[lane] == lowest) << lane;
  return lowest;
}

// Copied, because a lane makes its next offer before the others have read.
VECTORIZED static void publish_offers(Block *block, const Wave *wave) {
  uint64_t nonzero = 0;
  for (unsigned lane = 0; lane < wave->count; ++lane) {
    block->exchanged[lane] = block->offered[wave->first + lane];
    nonzero |= (uint64_t)(block->exchanged[lane] != 0) << lane;
  }
  block->active_lanes = wave->ready;
  block->nonzero_lanes = nonzero & wave->ready;
}

static PollResult best_poll(const Block *block, const Wave *wave) {
  uint64_t best = POLL_STUCK;
  for (uint64_t rest = wave->ready; rest; rest &= rest - 1) {
    uint64_t result = block->offered[wave->first + __builtin_ctzll(rest)];
    best = result > best ? result : best;
  }
  return (PollResult)best;
}

// Runs a wave until it ends, reaches a barrier or polls. The first two count as
// a change.
static PollResult run_wave(Worker *worker, Wave *wave) {
  Block *block = worker->block;
  while (run_lanes(worker, wave)) {
    uint64_t position = wave->position = choose_lanes(block, wave);
    if (position == POSITION_FINISHED)
      break;
    switch ((WaitKind)(position % (1 << WAIT_KIND_BITS))) {
    case WAIT_CONVERGE:
      break;
    case WAIT_EXCHANGE:
      publish_offers(block, wave);
      break;
    case WAIT_BARRIER:
      wave->at_barrier = true;
      return POLL_CHANGED;
    case WAIT_POLL:
      if (++wave->polls % POLLS_PER_TURN == 0)
        return best_poll(block, wave);
    }
  }
  wave->ready = 0;
  return POLL_CHANGED;
}

static void report_deadlock(Worker *worker, unsigned item_count) {
  Block *block = worker->block;
  unsigned at_barrier = 0;
  for (unsigned i = 0; i < item_count; ++i) {
    uint64_t position = block->positions[i];
    if (position == POSITION_FINISHED)
      continue;
    if (position % (1 << WAIT_KIND_BITS) == WAIT_POLL)
      block->current = &block->fibers[i];
    at_barrier += position % (1 << WAIT_KIND_BITS) == WAIT_BARRIER;
  }
  if (at_barrier)
    fail_run(worker, GRID_FAILED,
             "is in a barrier deadlock: it waits for memory that nothing "
             "changes, while %u threads wait for it at a barrier",
             at_barrier);
}

static void run_waves(Worker *worker, Wave *waves, unsigned wave_count,
                      unsigned item_count) {
  for (bool any_left = true; any_left;) {
    PollResult progress = POLL_STUCK;
    bool any_polls = any_left = false;
    for (Wave *wave = waves; wave < waves + wave_count; ++wave) {
      if (wave->ready && !wave->at_barrier) {
        PollResult result = run_wave(worker, wave);
        progress = result > progress ? result : progress;
      }
      any_left |= wave->ready != 0;
      any_polls |= wave->ready && !wave->at_barrier;
    }
    // As on the hardware, a barrier does not wait for waves that have ended.
    for (unsigned i = 0; !any_polls && i < wave_count; ++i)
      waves[i].at_barrier = false;
    if (progress == POLL_CHANGED)
      end_stall(worker);
    else if (stall(worker, progress == POLL_STUCK))
      report_deadlock(worker, item_count);
  }
}

void number_items(Block *block) {
  const uint32_t *size = block->dispatch.block_size;
  Fiber *fiber = block->fibers;
  for (uint32_t z = 0; z < size[2]; ++z)
    for (uint32_t y = 0; y < size[1]; ++y)
      for (uint32_t x = 0; x < size[0]; ++x, ++fiber)
        *fiber = (Fiber){.id = {x, y, z}, .index = fiber - block->fibers};
}

static void start_fiber(Fiber *fiber, char *stack, const KernelCode *code) {
  fiber->rsp = stack - sizeof(void *); // as after a call
  fiber->rip = code->entry;
  fiber->call_position = POSITION_ORIGIN;
}

void run_block(Worker *worker) {
  Block *block = worker->block;
  const KernelCode *code = worker->run->grid->code;
  const uint32_t *size = block->dispatch.block_size;
  unsigned count =
      code->traits.schedule == SCHEDULE_LOOP ? 1 : size[0] * size[1] * size[2];
  if (code->traits.schedule == SCHEDULE_FIBERS) {
    // An odd number of cache lines spreads the stacks' tops over the cache.
    size_t stride = align_up(code->traits.stack_bytes, 128) + 64;
    for (unsigned i = 0; i < count; ++i)
      start_fiber(&block->fibers[i],
                  (char *)block + STACKS_OFFSET + (i + 1) * stride, code);
  } else {
    start_fiber(&block->only_fiber, (char *)block + ARENA_BYTES, code);
    memset(block->positions, POSITION_START, count * sizeof *block->positions);
  }
  Wave waves[MAX_WAVES];
  unsigned wave_count = 0, lanes = code->wave_lanes;
  for (unsigned first = 0; first < count; first += lanes) {
    unsigned used = count - first < lanes ? count - first : lanes;
    uint64_t all = (UINT64_C(2) << (used - 1)) - 1;
    waves[wave_count++] = (Wave){first, used, all, .ready = all};
  }
  run_waves(worker, waves, wave_count, count);
}
