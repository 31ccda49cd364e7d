// The entry points for each way of scheduling a block, and switching fibers.
// The compiler looks for calls of the `noinline` cpu_ functions before it
// inlines them.
#include "cpu/builtins/builtins.h"

// The compiler defines these. The body runs one work-item, in regions only from
// `position` to its next wait, and returns where it stopped.
uint64_t cpu_body(const Dispatch *dispatch, uint32_t x, uint32_t y, uint32_t z,
                  uint32_t index, void *state, uint64_t position);
void cpu_resume(uint64_t position);

// With this convention the caller saves just the values that are live.
static __attribute__((naked, noinline, preserve_none)) void
switch_fiber(__attribute__((unused)) Fiber *from,
             __attribute__((unused)) Fiber *to) {
  __asm__(SWITCH_FIBER("r12", "r13"));
}

__attribute__((noinline)) uint32_t cpu_item_index(void) {
  return this_block()->current->index;
}

// Tells the functions that the body calls which work-item it is.
void cpu_publish_item(uint32_t x, uint32_t y, uint32_t z, uint32_t index) {
  Fiber *fiber = &this_block()->only_fiber;
  fiber->id[0] = x;
  fiber->id[1] = y;
  fiber->id[2] = z;
  fiber->index = index;
}

void ask_scheduler(Request request) {
  Block *block = this_block();
  block->request = request;
  switch_fiber(block->current, &block->scheduler);
}

static void run_next_fiber(Block *block, uint64_t position) {
  Fiber *fiber = block->current, *next = fiber->next;
  block->positions[fiber->index] = position;
  block->current = next;
  switch_fiber(fiber, next);
}

__attribute__((noinline)) void cpu_suspend(uint64_t position) {
  Block *block = this_block();
  run_next_fiber(block, block->current->call_position + position);
}

void cpu_shift_call_position(uint64_t distance) {
  this_block()->current->call_position += distance;
}

void cpu_run_fiber(void) {
  Block *block = this_block();
  const Fiber *fiber = block->current;
  cpu_body(&block->dispatch, fiber->id[0], fiber->id[1], fiber->id[2],
           fiber->index, 0, POSITION_START);
  run_next_fiber(block, POSITION_FINISHED);
}

void cpu_run_loop(void) {
  Block *block = this_block();
  const uint32_t *size = block->dispatch.block_size;
  int width = (int)size[0], height = (int)size[1], depth = (int)size[2];
  __builtin_assume(width > 0 && width <= MAX_BLOCK_ITEMS);
  for (int z = 0; z < depth; ++z)
    for (int y = 0; y < height; ++y)
      for (int x = 0; x < width; ++x)
        cpu_body(&block->dispatch, x, y, z, (z * height + y) * width + x, 0,
                 POSITION_START);
  block->positions[0] = POSITION_FINISHED;
  ask_scheduler(REQUEST_NONE);
}

// Row by row, so that the inner loop's x is consecutive. The masks change no
// value, but show the optimizer that nothing wraps.
void cpu_run_lanes(uint64_t position) {
  Block *block = this_block();
  int width = (int)block->dispatch.block_size[0], row = (int)block->first_item;
  int end = row + (int)block->item_count;
  do {
    const uint32_t *id = block->fibers[row].id;
    int x = (int)id[0] & (MAX_BLOCK_ITEMS - 1), y = (int)id[1], z = (int)id[2];
    int count = __builtin_elementwise_min(width - x, end - row), i = 0;
    row &= MAX_BLOCK_ITEMS - 1;
    do {
      if (block->positions[row + i] == position)
        block->positions[row + i] =
            cpu_body(&block->dispatch, x + i, y, z, row + i,
                     (char *)block + STACKS_OFFSET, position);
    } while (++i < count);
    row += count;
  } while (row < end);
}

void cpu_run_regions(void) {
  for (;;) {
    cpu_resume(this_block()->position);
    ask_scheduler(REQUEST_NONE);
  }
}
