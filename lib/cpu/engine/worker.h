// Inside the engine: a thread that takes part in running a grid.
#ifndef HIPSAN_CPU_WORKER_H
#define HIPSAN_CPU_WORKER_H

#include "cpu/engine/engine.h"

typedef struct Run {
  const Grid *grid;
  uint64_t block_count, blocks_per_claim;
  _Atomic uint64_t next_block;
  _Atomic GridResult result;
  unsigned workers, vacancies;
  GridSync sync;
  struct Run *next;
} Run;

typedef struct Worker {
  Block *block; // the start of the arena
  Run *run;
  struct Hostcalls *hostcalls;
  uint64_t stalled_since; // 0 while the block makes progress
  unsigned pauses;
  bool in_kernel;
  int signal; // with the address, a hardware fault of the kernel
  void *fault_address;
  struct Worker *next;
} Worker;

// arena.c
Worker *acquire_worker(void); // for the calling thread
void release_worker(Worker *worker);
void forget_idle_workers(void);

// scheduler.c: runs the block that the arena's Dispatch describes.
void number_items(Block *block);
void run_block(Worker *worker);

// grid.c
__attribute__((format(printf, 3, 4))) void
fail_run(Worker *worker, GridResult result, const char *pattern, ...);
// Lets other blocks run. Returns whether nothing has moved for too long.
bool stall(Worker *worker, bool only_waits);
void end_stall(Worker *worker);

// hostcall.c
struct Hostcalls *create_hostcalls(void);
void serve_hostcalls(Worker *worker);

// printf.c
int print_message(const uint64_t *words, size_t count);

#endif
