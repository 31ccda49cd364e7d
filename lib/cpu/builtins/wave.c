// Operations that involve a wave's other lanes.
#include "cpu/builtins/builtins.h"

typedef uint64_t Position;

static void offer(Position at, WaitKind kind, uint64_t value) {
  this_block()->offered[cpu_item_index()] = value;
  cpu_suspend(at + kind);
}

static const Block *exchange(Position at, uint64_t value) {
  Block *block = this_block();
  if (at == POSITION_ALONE) {
    block->active_lanes = UINT64_C(1) << this_lane();
    block->nonzero_lanes = value ? block->active_lanes : 0;
    block->exchanged[this_lane()] = value;
  } else {
    offer(at, WAIT_EXCHANGE, value);
  }
  return block;
}

static bool is_active(const Block *block, uint32_t lane) {
  return block->active_lanes >> lane & 1;
}

// What `lane` offers, or `otherwise` if it is not active.
static uint64_t fetch(Position at, uint64_t value, uint32_t lane,
                      uint64_t otherwise) {
  const Block *block = exchange(at, value);
  lane &= block->dispatch.wave_lanes - 1;
  return is_active(block, lane) ? block->exchanged[lane] : otherwise;
}

void wave_amdgcn_wave_barrier(Position at) {
  if (at != POSITION_ALONE)
    cpu_suspend(at + WAIT_CONVERGE);
}
void wave_amdgcn_s_barrier(Position at) { cpu_suspend(at + WAIT_BARRIER); }
void wave_amdgcn_s_barrier_wait(Position at) { cpu_suspend(at + WAIT_BARRIER); }

void cpu_poll(Position at, uint64_t *last, uint64_t value, PollResult if_same) {
  PollResult result = *last == value ? if_same : POLL_CHANGED;
  *last = value;
  if (at != POSITION_ALONE)
    offer(at, WAIT_POLL, result);
  else if (result != POLL_CHANGED)
    ask_scheduler(REQUEST_PAUSE);
}

void wave_amdgcn_s_sleep(Position at) {
  if (at == POSITION_ALONE)
    ask_scheduler(REQUEST_PAUSE);
  else
    offer(at, WAIT_POLL, POLL_STUCK);
}

// Grid synchronization on targets that have hardware for it.
void wave_amdgcn_ds_gws_barrier(Position at, uint32_t other_blocks) {
  Block *block = this_block();
  uint64_t blocks = other_blocks + 1;
  uint64_t *arrived = &((GridSync *)block->dispatch.hidden.grid_sync)->counter;
  uint64_t round = __atomic_fetch_add(arrived, 1, __ATOMIC_ACQ_REL) / blocks;
  while (__atomic_load_n(arrived, __ATOMIC_ACQUIRE) / blocks == round) {
    offer(at, WAIT_POLL, POLL_STUCK);
  }
}

uint64_t wave_amdgcn_ballot(Position at, bool vote) {
  return exchange(at, vote)->nonzero_lanes;
}

// Only `exec` gets here.
uint64_t wave_read_register(Position at) {
  return exchange(at, 0)->active_lanes;
}

uint64_t wave_amdgcn_readfirstlane(Position at, uint64_t value) {
  const Block *block = exchange(at, value);
  return block->exchanged[__builtin_ctzll(block->active_lanes)];
}

uint64_t wave_amdgcn_readlane(Position at, uint64_t value, uint32_t lane) {
  return fetch(at, value, lane, 0);
}

uint32_t wave_amdgcn_ds_bpermute(Position at, uint32_t address,
                                 uint32_t value) {
  return fetch(at, value, address / 4, 0);
}

// Of several lanes that send to one, the highest wins.
uint32_t wave_amdgcn_ds_permute(Position at, uint32_t address, uint32_t value) {
  uint32_t lanes = this_block()->dispatch.wave_lanes;
  const Block *block =
      exchange(at, (uint64_t)(address / 4 % lanes) << 32 | value);
  for (uint32_t lane = lanes; lane--;)
    if (is_active(block, lane) && block->exchanged[lane] >> 32 == this_lane())
      return block->exchanged[lane];
  return 0;
}

static uint32_t within_quad(uint32_t lane, uint32_t selectors) {
  return (lane & ~3u) | (selectors >> (lane & 3) * 2 & 3);
}

static uint32_t swizzle_source(uint32_t lane, uint32_t pattern) {
  uint32_t half = lane & 32, mask = pattern & 31;
  if (pattern >= 0xe000) { // for FFTs
    uint32_t reversed = __builtin_bitreverse32(lane) >> 27;
    return half | reversed >> __builtin_popcount(mask) | (lane & mask);
  }
  if (pattern >= 0xc000) {
    uint32_t distance = pattern >> 5 & 31;
    uint32_t rotated = pattern & 0x400 ? lane - distance : lane + distance;
    return half | (lane & mask) | (rotated & ~mask & 31);
  }
  if (pattern & 0x8000)
    return within_quad(lane, pattern);
  return half | ((((lane & mask) | pattern >> 5) ^ pattern >> 10) & 31);
}

uint32_t wave_amdgcn_ds_swizzle(Position at, uint32_t value, uint32_t pattern) {
  return fetch(at, value, swizzle_source(this_lane(), pattern), 0);
}

// The lane that a DPP control reads, or -1. A row is 16 lanes.
static int dpp_source(int lane, uint32_t control) {
  int row = lane & ~15, column = lane & 15, amount = (int)control & 15;
  if (control < 0x100)
    return (int)within_quad(lane, control);
  switch (control & ~15u) {
  case 0x100: // row_shl
    return column + amount < 16 ? lane + amount : -1;
  case 0x110: // row_shr
    return column >= amount ? lane - amount : -1;
  case 0x120: // row_ror
    return row | ((column - amount) & 15);
  case 0x150: // row_share, row_newbcast
    return row | amount;
  case 0x160: // row_xmask
    return lane ^ amount;
  default:
    break;
  }
  switch (control) {
  case 0x130: // wave_shl
    return lane < 63 ? lane + 1 : -1;
  case 0x134: // wave_rol
    return (lane + 1) & 63;
  case 0x138: // wave_shr
    return lane - 1;
  case 0x13c: // wave_ror
    return (lane - 1) & 63;
  case 0x140: // row_mirror
    return lane ^ 15;
  case 0x141: // row_half_mirror
    return lane ^ 7;
  case 0x142: // row_bcast:15
    return row - 1;
  default: // row_bcast:31
    return lane >= 32 ? 31 : -1;
  }
}

uint64_t wave_amdgcn_update_dpp(Position at, uint64_t old, uint64_t value,
                                uint32_t control, uint32_t rows, uint32_t banks,
                                bool zero_fill) {
  const Block *block = exchange(at, value);
  uint32_t lane = this_lane();
  if (!(rows >> lane / 16 & 1) || !(banks >> lane / 4 % 4 & 1))
    return old;
  int source = dpp_source((int)lane, control);
  if (source < 0 || !is_active(block, source))
    return zero_fill ? 0 : old;
  return block->exchanged[source];
}

uint64_t wave_amdgcn_mov_dpp(Position at, uint64_t value, uint32_t control,
                             uint32_t rows, uint32_t banks, bool zero_fill) {
  return wave_amdgcn_update_dpp(at, value, value, control, rows, banks,
                                zero_fill);
}

uint64_t wave_amdgcn_mov_dpp8(Position at, uint64_t value, uint32_t selectors) {
  uint32_t lane = this_lane();
  return fetch(at, value, (lane & ~7u) | (selectors >> lane % 8 * 3 & 7), 0);
}

static uint32_t within_row(uint32_t low, uint32_t high) {
  uint32_t lane = this_lane();
  return (lane & ~15u) | (((uint64_t)high << 32 | low) >> lane % 16 * 4 & 15);
}

uint64_t wave_amdgcn_permlane16(Position at, uint64_t old, uint64_t value,
                                uint32_t low, uint32_t high,
                                bool fetch_inactive, bool zero_fill) {
  (void)fetch_inactive;
  return fetch(at, value, within_row(low, high), zero_fill ? 0 : old);
}

uint64_t wave_amdgcn_permlanex16(Position at, uint64_t old, uint64_t value,
                                 uint32_t low, uint32_t high,
                                 bool fetch_inactive, bool zero_fill) {
  (void)fetch_inactive;
  return fetch(at, value, within_row(low, high) ^ 16, zero_fill ? 0 : old);
}

uint64_t wave_amdgcn_permlane64(Position at, uint64_t value) {
  return fetch(at, value, this_lane() ^ 32, 0);
}

#define DEFINE_REDUCTION(name, Type, combine)                                  \
  Type wave_amdgcn_wave_reduce_##name(Position at, Type value) {               \
    const Block *block = exchange(at, value);                                  \
    for (uint64_t rest = block->active_lanes; rest; rest &= rest - 1)          \
      value = combine(value, (Type)block->exchanged[__builtin_ctzll(rest)]);   \
    return value;                                                              \
  }
DEFINE_REDUCTION(umin_i32, uint32_t, __builtin_elementwise_min)
DEFINE_REDUCTION(umax_i32, uint32_t, __builtin_elementwise_max)
DEFINE_REDUCTION(min_i32, int32_t, __builtin_elementwise_min)
DEFINE_REDUCTION(max_i32, int32_t, __builtin_elementwise_max)
