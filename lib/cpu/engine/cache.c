// Runs the compiler, and keeps its objects on disk. An entry is an object and a
// checksum, and appears by a rename, so processes need no lock.
#include "cpu/engine/code.h"
#include "cpu/settings.h"

#include <cpuid.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

// Each directory holds its share of the limit, so that trimming reads one.
#define SHARDS 16

static char *compiler_path, *cache_path;
static uint64_t toolchain_hash; // of the compiler and the host's processor

Bytes read_file(int descriptor) {
  struct stat status;
  if (fstat(descriptor, &status) || !S_ISREG(status.st_mode))
    return (Bytes){0};
  size_t size = status.st_size, done = 0;
  char *data = allocate(size);
  for (ssize_t step; done < size; done += step)
    if ((step = pread(descriptor, data + done, size - done, (off_t)done)) <= 0)
      break;
  return (Bytes){data, done};
}

static bool write_all(int descriptor, Bytes bytes) {
  for (size_t done = 0; done < bytes.size;) {
    ssize_t step =
        write(descriptor, (const char *)bytes.data + done, bytes.size - done);
    if (step <= 0)
      return false;
    done += step;
  }
  return true;
}

static void make_directories(char *path) {
  for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
    *slash = 0;
    mkdir(path, 0700);
    *slash = '/';
  }
  mkdir(path, 0700);
}

// The cache holds code, so nobody else may be able to write there.
static char *open_cache(void) {
  const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  char *path = settings()->cache_dir
                   ? format("%s/kernels", settings()->cache_dir)
               : base && *base ? format("%s/hipsan/kernels", base)
               : home && *home ? format("%s/.cache/hipsan/kernels", home)
                               : format("/tmp/hipsan-%u", geteuid());
  make_directories(path);
  struct stat status;
  if (lstat(path, &status) || access(path, W_OK))
    notice("not caching kernels in %s: %m", path);
  else if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
           status.st_mode & (S_IWGRP | S_IWOTH))
    notice("not caching kernels in %s: it is not a private directory", path);
  else
    return path;
  free(path);
  return NULL;
}

// At load time, since the program may change its directory later.
__attribute__((constructor)) static void locate_compiler(void) {
  Dl_info library;
  dladdr((void *)&compiler_path, &library);
  char *path = realpath(library.dli_fname, NULL);
  compiler_path = format("%s/hipsan-cpu-compile", path ? dirname(path) : ".");
  free(path);
}

static void set_up(void) {
  struct stat status = {0};
  stat(compiler_path, &status);
  unsigned identity[12] = {status.st_size, status.st_mtim.tv_sec,
                           status.st_mtim.tv_nsec};
  unsigned unused;
  __cpuid(1, identity[3], unused, identity[4], identity[5]);
  __cpuid_count(7, 0, identity[6], identity[7], identity[8], unused);
  toolchain_hash = XXH3_64bits(identity, sizeof identity);
  cache_path = settings()->cache_mb ? open_cache() : NULL;
}

static Bytes run_compiler(Bytes bitcode, const char *kernel) {
  int input = memfd_create("bitcode", MFD_CLOEXEC);
  int output = memfd_create("object", MFD_CLOEXEC);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  char *arguments[] = {compiler_path, (char *)kernel, NULL};
  // Preloaded libraries have no business in the compiler.
  char *environment[] = {
      format("LD_LIBRARY_PATH=%s", getenv("LD_LIBRARY_PATH") ?: "/"), NULL};
  pid_t child;
  int status = 0;
  Bytes object = {0};
  if (!write_all(input, bitcode) || lseek(input, 0, SEEK_SET) ||
      (errno = posix_spawn(&child, compiler_path, &actions, NULL, arguments,
                           environment))) {
    notice("cannot run %s: %m", compiler_path);
  } else {
    // If the program reaps its own children, only the output tells the result.
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    object = read_file(output);
    if (status || !object.size) {
      notice("cannot compile %s for the host",
             kernel ?: "a module's variables");
      free((void *)object.data);
      object = (Bytes){0};
    }
  }
  free(environment[0]);
  posix_spawn_file_actions_destroy(&actions);
  close(input);
  close(output);
  return object;
}

static uint64_t checksum(Bytes object, XXH128_hash_t key) {
  return XXH3_64bits_withSeed(object.data, object.size, key.high64);
}

static Bytes fetch(const char *path, XXH128_hash_t key) {
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return (Bytes){0};
  Bytes entry = read_file(descriptor);
  futimens(descriptor, NULL); // marks it as recently used
  close(descriptor);
  if (entry.size > sizeof(uint64_t)) {
    entry.size -= sizeof(uint64_t);
    uint64_t sum = checksum(entry, key);
    if (!memcmp(&sum, (const char *)entry.data + entry.size, sizeof sum))
      return entry;
  }
  free((void *)entry.data);
  return (Bytes){0};
}

typedef struct {
  char *name;
  double used;
  uint64_t bytes;
} Entry;

static int newest_first(const void *left, const void *right) {
  double a = ((const Entry *)left)->used, b = ((const Entry *)right)->used;
  return (a < b) - (a > b);
}

static void trim(const char *shard) {
  DIR *directory = opendir(shard);
  if (!directory)
    return;
  ARRAY(Entry) entries = {0};
  struct stat status;
  for (struct dirent *file; (file = readdir(directory));)
    if (!fstatat(dirfd(directory), file->d_name, &status, 0) &&
        S_ISREG(status.st_mode))
      PUSH(entries, (Entry){format("%s", file->d_name),
                            (double)status.st_mtim.tv_sec +
                                (double)status.st_mtim.tv_nsec * 1e-9,
                            align_up(status.st_size, 4096)});
  if (entries.count)
    qsort(entries.items, entries.count, sizeof(Entry), newest_first);
  uint64_t total = 0;
  FOR_EACH (entry, entries) {
    if ((total += entry->bytes) > (settings()->cache_mb << 20) / SHARDS)
      unlinkat(dirfd(directory), entry->name, 0);
    free(entry->name);
  }
  CLEAR(entries);
  closedir(directory);
}

// A failure here only costs a later run its compile time.
static void store(const char *shard, const char *path, Bytes object,
                  XXH128_hash_t key) {
  mkdir(shard, 0700);
  char *temporary = format("%s.XXXXXX", path);
  int descriptor = mkostemp(temporary, O_CLOEXEC);
  if (descriptor >= 0) {
    uint64_t sum = checksum(object, key);
    if (!write_all(descriptor, object) ||
        !write_all(descriptor, (Bytes){&sum, sizeof sum}) ||
        rename(temporary, path))
      unlink(temporary);
    close(descriptor);
  }
  free(temporary);
  trim(shard);
}

Bytes compile(const CodeObject *object, const char *kernel) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, set_up);
  if (!cache_path)
    return run_compiler(object->bitcode, kernel);
  char *request = format("%lx %lx %lx %s", toolchain_hash, object->hash[0],
                         object->hash[1], kernel ?: "");
  XXH128_hash_t key = XXH3_128bits(request, strlen(request));
  char *shard = format("%s/%lx", cache_path, key.low64 % SHARDS);
  char *path = format("%s/%016lx%016lx", shard, key.high64, key.low64);
  Bytes result = fetch(path, key);
  if (!result.size && (result = run_compiler(object->bitcode, kernel)).size)
    store(shard, path, result, key);
  free(path);
  free(shard);
  free(request);
  return result;
}
