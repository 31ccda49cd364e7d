#include "runtime/pools.h"
#include "hipsan/abi.h"
#include "runtime/bounds.h"
#include "runtime/errors.h"
#include "runtime/poison.h"

// An empty piece has the address of the next one, so each address counts the
// frees that are meant for empty pieces.
static Map empty_pieces;
static atomic_bool has_annotations;

// Only memory that the host can touch has ASan's shadow.
static void set_host_access(uint64_t first, uint64_t end, bool is_allowed) {
  if (!__asan_poison_memory_region)
    return;
  FOR_EACH_OBJECT (block, LAYER_ALLOCATIONS, first, end) {
    uint64_t from = MAX(first, block->base), to = MIN(end, object_end(block));
    if (object_is_host_visible(block) && from < to && !block->queue)
      (is_allowed ? unpoison : poison)(from, to);
  }
}

static void erase_pieces(uint64_t first, uint64_t end) {
  FOR_EACH_OBJECT (piece, LAYER_PIECES, first, end)
    object_remove(piece);
  for (uint64_t key = first; map_at_or_after(&empty_pieces, &key) && key < end;)
    map_remove(&empty_pieces, key);
}

void pools_erase(uint64_t first, uint64_t end) {
  if (!has_annotations)
    return;
  FOR_EACH_OBJECT (pool, LAYER_POOLS, first, end)
    set_host_access(MAX(first, pool->first), MIN(end, pool->end), true);
  objects_erase(LAYER_POOLS, first, end);
  erase_pieces(first, end);
}

static bool is_usable(const char *api, const void *base, size_t bytes) {
  if (!runtime_init() || !base)
    return false;
  if (!has_annotations)
    has_annotations = true;
  if (bytes <= HIPSAN_SIZE_MASK && address_of(base) + bytes >= bytes)
    return true;
  notice("%s(%p, %zu) is ignored: no memory is that large", api, base, bytes);
  return false;
}

EXPORT void __hipsan_pool_create(const void *base, size_t bytes) {
  if (!is_usable("hipsan_pool_create", base, bytes) || !bytes)
    return;
  Object pool = {.base = address_of(base),
                 .redzone = bytes,
                 .memory = MEMORY_POOL,
                 .allocation_stack = stack_capture()};
  HOLD(&state_mutex);
  erase_pieces(pool.base, pool.base + bytes);
  object_add(&pool);
  set_host_access(pool.base, pool.base + bytes, false);
}

static void count_empty_piece(uint64_t address, int change) {
  uint64_t count = address_of(map_remove(&empty_pieces, address)) + change;
  if (count)
    map_put(&empty_pieces, address, (void *)count);
}

EXPORT void __hipsan_pool_alloc(const void *base, size_t bytes) {
  if (!is_usable("hipsan_pool_alloc", base, bytes))
    return;
  Object piece = {.base = address_of(base),
                  .bytes = bytes,
                  .memory = MEMORY_POOL_PIECE,
                  .allocation_stack = stack_capture()};
  HOLD(&state_mutex);
  if (!bytes) {
    count_empty_piece(piece.base, 1);
    return;
  }
  if (object_in_layer(LAYER_POOLS, piece.base))
    FOR_EACH_OBJECT (replaced, LAYER_PIECES, piece.base, object_end(&piece))
      set_host_access(replaced->first, replaced->end, false);
  object_add(&piece);
  set_host_access(piece.base, object_end(&piece), true);
}

// Returns false, and fills in the finding, for a bad free.
static bool free_piece(Finding *finding) {
  HOLD(&state_mutex);
  uint64_t address = finding->address;
  if (map_get(&empty_pieces, address)) {
    count_empty_piece(address, -1);
    return true;
  }
  Object *piece = object_in_layer(LAYER_PIECES, address);
  bool is_base = piece && piece->base == address;
  if (is_base && object_is_live(piece)) {
    object_mark_freed(piece, finding->stack);
    object_release(piece);
    if (object_in_layer(LAYER_POOLS, address))
      set_host_access(piece->base, piece->end, false);
    return true;
  }
  finding->kind = is_base ? FINDING_DOUBLE_FREE : FINDING_INVALID_FREE;
  finding->object = object_describe(piece);
  // Without a stack, the piece was replaced or went with its pool.
  return !piece || (!object_is_live(piece) && !piece->free_stack);
}

EXPORT void __hipsan_pool_free(const void *base) {
  if (!is_usable("hipsan_pool_free", base, 0))
    return;
  Finding finding = {.access = HIPSAN_ACCESS_FREE,
                     .address = address_of(base),
                     .api = "hipsan_pool_free",
                     .stack = stack_capture()};
  if (!free_piece(&finding))
    errors_report_call(&finding);
}

EXPORT void __hipsan_pool_destroy(const void *base) {
  if (!is_usable("hipsan_pool_destroy", base, 0))
    return;
  HOLD(&state_mutex);
  // Freed memory may have taken parts of the pool with it, even the first.
  const Object *pool = object_from(LAYER_POOLS, address_of(base));
  if (pool && pool->base == address_of(base))
    pools_erase(pool->base, pool->base + pool->redzone);
}
