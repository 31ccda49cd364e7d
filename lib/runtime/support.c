#include "runtime/support.h"
#include "runtime/report/report.h"

#include <Judy.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static void *need(void *memory) {
  if (!memory || memory == PJERR)
    fatal("out of host memory");
  return memory;
}

void *allocate_zeroed(size_t count, size_t bytes) {
  return need(calloc(MAX(count, 1), MAX(bytes, 1)));
}

void *duplicate(const void *original, size_t bytes) {
  return memcpy(allocate_zeroed(1, bytes), original, bytes);
}

// The capacity is implied: the least power of two that holds `count`.
void *grow_array(void *items, size_t count, size_t item_bytes) {
  if (count & (count - 1))
    return items;
  return need(reallocarray(items, MAX(2 * count, 1), item_bytes));
}

static void *value_in(void **slot) { return slot ? *slot : NULL; }

void *map_get(const Map *map, uint64_t key) {
  return map->judy ? value_in(JudyLGet(map->judy, key, PJE0)) : NULL;
}

void map_put(Map *map, uint64_t key, void *value) {
  *(void **)need(JudyLIns(&map->judy, key, PJE0)) = value;
}

void *map_remove(Map *map, uint64_t key) {
  void *value = map_get(map, key);
  if (value)
    JudyLDel(&map->judy, key, PJE0);
  return value;
}

void *map_at_or_before(const Map *map, uint64_t key) {
  return map->judy ? value_in(JudyLLast(map->judy, &key, PJE0)) : NULL;
}

void *map_at_or_after(const Map *map, uint64_t *key) {
  return map->judy ? value_in(JudyLFirst(map->judy, key, PJE0)) : NULL;
}

void map_clear(Map *map) { JudyLFreeArray(&map->judy, PJE0); }

ReadResult read_any_address(void *to, uint64_t from, size_t bytes) {
  // A child of a process that has made copies cannot use the GPU.
  static _Atomic pid_t process;
  if (!process)
    process = getpid();
  int programs_errno = errno;
  long count =
      syscall(SYS_process_vm_readv, (long)process, &(struct iovec){to, bytes},
              1L, &(struct iovec){(void *)from, bytes}, 1L, 0L);
  ReadResult result = count == (long)bytes            ? READ_DONE
                      : count >= 0 || errno == EFAULT ? READ_FAULTED
                                                      : READ_FORBIDDEN;
  errno = programs_errno;
  return result;
}

static int match_library(struct dl_phdr_info *library, size_t size,
                         void *data) {
  (void)size;
  const char **name = data;
  if (strncmp(basename(library->dlpi_name), *name, strlen(*name)))
    return 0;
  *name = library->dlpi_name;
  return 1;
}

const char *find_loaded_library(const char *prefix) {
  return dl_iterate_phdr(match_library, &prefix) ? prefix : NULL;
}
