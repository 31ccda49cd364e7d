#include "runtime/mirror.h"
#include "runtime/device.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
  FIRST_CHUNK_BYTES = 512 << 10,
  SLAB_BYTES = 4096, // blocks smaller than a line come from these
  // One longer copy is cheaper than two, up to this many unchanged lines.
  MERGED_GAP_LINES = 32,
  // A running kernel may have cached a link to a freed block, so it is reused
  // only after this many uploads or seconds.
  REUSE_UPLOADS = 64,
  REUSE_SECONDS = 2
};

typedef struct {
  uint64_t address, bytes, used;
  char *copy;
  uint8_t *changes;                  // a Change for each line
  size_t first_changed, changed_end; // lines
} Chunk;

typedef struct FreeBlock {
  uint64_t address, upload;
  time_t time;
  STAILQ_ENTRY(FreeBlock) link;
} FreeBlock;
typedef STAILQ_HEAD(, FreeBlock) FreeList;

struct Mirror {
  Map chunks, free_lists; // by address, and by block size
  Chunk *newest;
  uint64_t bytes, slab, slab_left;
  _Atomic uint64_t uploads;
};

Mirror *mirror_create(void) { return NEW(Mirror, 1); }

void mirror_destroy(Mirror *mirror) {
  MAP_FOR_EACH (Chunk, chunk, &mirror->chunks) {
    platform_free(chunk->address, MEMORY_DEVICE);
    free(chunk->copy);
    free(chunk->changes);
    free(chunk);
  }
  MAP_FOR_EACH (FreeList, list, &mirror->free_lists) {
    for (FreeBlock *block; (block = STAILQ_FIRST(list)); free(block))
      STAILQ_REMOVE_HEAD(list, link);
    free(list);
  }
  map_clear(&mirror->chunks);
  map_clear(&mirror->free_lists);
  free(mirror);
}

bool mirror_grow(Mirror *mirror) {
  uint64_t bytes =
      mirror->bytes ? roundup(mirror->bytes / 2, 2 * MIB) : FIRST_CHUNK_BYTES;
  uint64_t address = device_allocate(bytes);
  if (!address)
    return false;
  Chunk *chunk = NEW(Chunk, 1);
  *chunk = (Chunk){.address = address,
                   .bytes = bytes,
                   .copy = NEW(char, bytes),
                   .changes = NEW(uint8_t, bytes / MIRROR_LINE_BYTES),
                   .first_changed = SIZE_MAX};
  map_put(&mirror->chunks, address, chunk);
  mirror->newest = chunk;
  mirror->bytes += bytes;
  return true;
}

static Chunk *chunk_at(const Mirror *mirror, uint64_t address) {
  Chunk *newest = mirror->newest;
  return address - newest->address < newest->bytes
             ? newest
             : map_at_or_before(&mirror->chunks, address);
}

void *mirror_at(const Mirror *mirror, uint64_t address) {
  Chunk *chunk = chunk_at(mirror, address);
  return chunk->copy + (address - chunk->address);
}

static void *change_at(Mirror *mirror, uint64_t address, uint32_t bytes,
                       Change change) {
  Chunk *chunk = chunk_at(mirror, address);
  uint64_t offset = address - chunk->address;
  size_t first = offset / MIRROR_LINE_BYTES,
         end = howmany(offset + bytes, MIRROR_LINE_BYTES);
  for (size_t line = first; line < end; ++line)
    chunk->changes[line] = MAX(chunk->changes[line], change);
  chunk->first_changed = MIN(chunk->first_changed, first);
  chunk->changed_end = MAX(chunk->changed_end, end);
  return chunk->copy + offset;
}

void mirror_write(Mirror *mirror, uint64_t address, const void *value,
                  uint32_t bytes, Change change) {
  if (memcmp(mirror_at(mirror, address), value, bytes))
    memcpy(change_at(mirror, address, bytes, change), value, bytes);
}

static uint64_t reuse_block(Mirror *mirror, uint32_t bytes) {
  FreeList *list = map_get(&mirror->free_lists, bytes);
  FreeBlock *block = list ? STAILQ_FIRST(list) : NULL;
  if (!block)
    return 0;
  uint64_t uploads = mirror->uploads - block->upload, address = block->address;
  if (uploads < REUSE_UPLOADS &&
      (uploads < 2 || time(NULL) - block->time < REUSE_SECONDS))
    return 0;
  STAILQ_REMOVE_HEAD(list, link);
  free(block);
  return address;
}

static uint64_t take_lines(Mirror *mirror, uint32_t bytes) {
  Chunk *chunk = mirror->newest;
  if (!chunk || chunk->bytes - chunk->used < bytes)
    return 0;
  chunk->used += bytes;
  return chunk->address + chunk->used - bytes;
}

static uint64_t take_from_slab(Mirror *mirror, uint32_t bytes) {
  if (mirror->slab_left < bytes) {
    mirror->slab = take_lines(mirror, SLAB_BYTES);
    mirror->slab_left = mirror->slab ? SLAB_BYTES : 0;
  }
  if (!mirror->slab)
    return 0;
  mirror->slab += bytes;
  mirror->slab_left -= bytes;
  return mirror->slab - bytes;
}

uint64_t mirror_allocate(Mirror *mirror, uint32_t bytes) {
  uint64_t block = reuse_block(mirror, bytes);
  if (!block)
    block = bytes < MIRROR_LINE_BYTES ? take_from_slab(mirror, bytes)
                                      : take_lines(mirror, bytes);
  if (block)
    memset(change_at(mirror, block, bytes, CHANGE_CONTENT), 0, bytes);
  return block;
}

void mirror_free(Mirror *mirror, uint64_t address, uint32_t bytes) {
  FreeList *list = map_get(&mirror->free_lists, bytes);
  if (!list) {
    map_put(&mirror->free_lists, bytes, list = NEW(FreeList, 1));
    STAILQ_INIT(list);
  }
  FreeBlock *block = NEW(FreeBlock, 1);
  *block = (FreeBlock){
      .address = address, .upload = mirror->uploads, .time = time(NULL)};
  STAILQ_INSERT_TAIL(list, block, link);
}

// The end of the run of lines with this change that starts at `first`. It may
// bridge unchanged lines, but none with another change.
static size_t end_of_run(const Chunk *chunk, size_t first, Change change) {
  size_t end = first + 1;
  for (size_t line = end;
       line < chunk->changed_end && line - end < MERGED_GAP_LINES; ++line) {
    if (chunk->changes[line] == change)
      end = line + 1;
    else if (chunk->changes[line] != CHANGE_NONE)
      break;
  }
  return end;
}

static bool upload_changes(Chunk *chunk, Change change, void *stream) {
  for (size_t line = chunk->first_changed; line < chunk->changed_end;) {
    const uint8_t *found =
        memchr(chunk->changes + line, change, chunk->changed_end - line);
    if (!found)
      break;
    size_t first = found - chunk->changes, offset = first * MIRROR_LINE_BYTES;
    line = end_of_run(chunk, first, change);
    if (!platform_upload(chunk->address + offset, chunk->copy + offset,
                         (line - first) * MIRROR_LINE_BYTES, stream))
      return false;
    memset(chunk->changes + first, CHANGE_NONE, line - first);
  }
  return true;
}

bool mirror_upload(Mirror *mirror, void *stream) {
  bool has_changes = false;
  for (Change change = CHANGE_CONTENT; change != CHANGE_NONE; --change)
    MAP_FOR_EACH (Chunk, chunk, &mirror->chunks) {
      has_changes |= chunk->changed_end != 0;
      if (!upload_changes(chunk, change, stream))
        return false;
      if (change == CHANGE_LINK) {
        chunk->first_changed = SIZE_MAX;
        chunk->changed_end = 0;
      }
    }
  ++mirror->uploads;
  return !has_changes || platform_wait(stream);
}
