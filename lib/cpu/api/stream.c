// Stream handles, and host work in stream order.
#include "cpu/api/api.h"

#include <unistd.h>

enum { HIGHEST_PRIORITY = -1, LOWEST_PRIORITY = 1 };

static _Thread_local Stream *own_streams[MAX_DEVICES];
static pthread_key_t thread_exit;

static void close_own_streams(void *unused) {
  LOCKED;
  (void)unused;
  for (int id = 0; id < MAX_DEVICES; ++id) {
    if (own_streams[id])
      close_stream(own_streams[id]);
    own_streams[id] = NULL;
  }
}

__attribute__((constructor)) static void watch_thread_exits(void) {
  pthread_key_create(&thread_exit, close_own_streams);
}

hipError_t resolve_stream(hipStream_t *stream) {
  Device *device = current_device();
  Stream **implicit;
  if (*stream == hipStreamPerThread) {
    implicit = &own_streams[device->id];
    pthread_setspecific(thread_exit, implicit);
  } else if (!*stream || *stream == hipStreamLegacy) {
    implicit = &device->null_stream;
  } else {
    REQUIRE(is_handle(*stream, HANDLE_STREAM), hipErrorContextIsDestroyed);
    return hipSuccess;
  }
  if (!*implicit) {
    *implicit = open_stream(device, hipStreamDefault);
    (*implicit)->is_implicit = true;
  }
  ANSWER(stream, *implicit);
}

hipError_t hipStreamCreateWithPriority(hipStream_t *stream, unsigned flags,
                                       int priority) {
  API_CALL;
  VALID(stream && flags <= hipStreamNonBlocking);
  *stream = open_stream(current_device(), flags);
  (*stream)->priority = (priority > 0) - (priority < 0);
  return hipSuccess;
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
  return hipStreamCreateWithPriority(stream, flags, 0);
}

hipError_t hipStreamCreate(hipStream_t *stream) {
  return hipStreamCreateWithFlags(stream, hipStreamDefault);
}

hipError_t hipExtStreamCreateWithCUMask(hipStream_t *stream, uint32_t words,
                                        const uint32_t *mask) {
  API_CALL;
  VALID(words && mask);
  TRY(hipStreamCreate(stream));
  (*stream)->compute_unit_mask &= *mask ?: UINT32_MAX;
  return hipSuccess;
}

hipError_t hipExtStreamGetCUMask(hipStream_t stream, uint32_t words,
                                 uint32_t *mask) {
  API_CALL;
  TRY(resolve_stream(&stream));
  VALID(words && mask);
  memset(mask, 0, words * sizeof *mask);
  ANSWER(mask, stream->compute_unit_mask);
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  API_CALL;
  REQUIRE(stream && stream != hipStreamLegacy && stream != hipStreamPerThread,
          hipErrorInvalidHandle);
  TRY(resolve_stream(&stream));
  close_stream(stream);
  wait_for((Point){stream, stream->submitted});
  return hipSuccess;
}

hipError_t hipDeviceGetStreamPriorityRange(int *lowest, int *highest) {
  API_CALL;
  if (lowest)
    *lowest = LOWEST_PRIORITY;
  if (highest)
    *highest = HIGHEST_PRIORITY;
  return hipSuccess;
}

hipError_t hipStreamGetFlags(hipStream_t stream, unsigned *flags) {
  API_CALL;
  VALID(stream);
  TRY(resolve_stream(&stream));
  ANSWER(flags, stream->flags);
}

hipError_t hipStreamGetPriority(hipStream_t stream, int *priority) {
  API_CALL;
  TRY(resolve_stream(&stream));
  ANSWER(priority, stream->priority);
}

hipError_t hipStreamGetDevice(hipStream_t stream, hipDevice_t *device) {
  API_CALL;
  TRY(resolve_stream(&stream));
  ANSWER(device, stream->device->id);
}

int hipGetStreamDeviceId(hipStream_t stream) {
  hipDevice_t device;
  return hipStreamGetDevice(stream, &device) ? -1 : device;
}

static hipError_t prepare_to_wait(hipStream_t *stream) {
  TRY(resolve_stream(stream));
  if ((*stream)->capture)
    return invalidate_capture(*stream);
  return *stream == (*stream)->device->null_stream ? hipSuccess
                                                   : forbid_unsafe_call();
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  API_CALL;
  TRY(prepare_to_wait(&stream));
  return finish_stream(stream);
}

hipError_t hipStreamQuery(hipStream_t stream) {
  API_CALL;
  TRY(prepare_to_wait(&stream));
  REQUIRE(!stream->head, hipErrorNotReady);
  TRY(stream->device->fault);
  return hipSuccess;
}

hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function,
                             void *data) {
  API_CALL;
  TRY(resolve_stream(&stream));
  VALID(function);
  return submit(stream, (Command){COMMAND_HOST, .host = {function, data}});
}

// `task` is copied, and freed by `function`. As in HIP, a capture leaves it
// out.
static hipError_t run_once(hipStream_t stream, hipHostFn_t function,
                           const void *task, size_t bytes) {
  API_CALL;
  TRY(resolve_stream(&stream));
  enqueue(stream,
          (Command){COMMAND_HOST, .host = {function, duplicate(task, bytes)}});
  wait_for_room(stream);
  return hipSuccess;
}

typedef struct {
  hipStreamCallback_t function;
  hipStream_t stream;
  void *data;
  const Device *device;
} Callback;

static void run_callback(void *task) {
  Callback *callback = task;
  lock_api();
  hipError_t status = callback->device->fault;
  unlock_api();
  callback->function(callback->stream, status, callback->data);
  free(callback);
}

hipError_t hipStreamAddCallback(hipStream_t stream,
                                hipStreamCallback_t function, void *data,
                                unsigned flags) {
  API_CALL;
  VALID(function && !flags);
  Callback callback = {function, stream, data, NULL};
  TRY(resolve_stream(&stream));
  callback.device = stream->device;
  return run_once(stream, run_callback, &callback, sizeof callback);
}

typedef struct {
  void *address;
  uint64_t value, mask;
  unsigned bytes, condition;
} Word;

static bool holds(const Word *word) {
  uint64_t seen = word->bytes == 4
                      ? atomic_load((_Atomic uint32_t *)word->address)
                      : atomic_load((_Atomic uint64_t *)word->address);
  switch (word->condition) {
  case hipStreamWaitValueGte:
    return (seen & word->mask) >= word->value;
  case hipStreamWaitValueEq:
    return (seen & word->mask) == word->value;
  case hipStreamWaitValueAnd:
    return seen & word->mask & word->value;
  default:
    return ~(seen | word->value) & word->mask;
  }
}

static void wait_for_word(void *word) {
  while (!holds(word))
    usleep(100);
  free(word);
}

static void write_word(void *task) {
  Word *word = task;
  if (word->bytes == 4)
    atomic_store((_Atomic uint32_t *)word->address, word->value);
  else
    atomic_store((_Atomic uint64_t *)word->address, word->value);
  free(word);
}

static hipError_t use_word(hipStream_t stream, hipHostFn_t function,
                           Word word) {
  API_CALL;
  VALID(find_allocation(word.address) &&
        word.condition <= hipStreamWaitValueNor);
  return run_once(stream, function, &word, sizeof word);
}

#define DEFINE_WORD_CALLS(bits)                                                \
  hipError_t hipStreamWaitValue##bits(hipStream_t stream, void *address,       \
                                      uint##bits##_t value, unsigned flags,    \
                                      uint##bits##_t mask) {                   \
    return use_word(stream, wait_for_word,                                     \
                    (Word){address, value, mask, sizeof value, flags});        \
  }                                                                            \
  hipError_t hipStreamWriteValue##bits(hipStream_t stream, void *address,      \
                                       uint##bits##_t value, unsigned flags) { \
    return use_word(stream, write_word,                                        \
                    (Word){address, value, 0, sizeof value, flags});           \
  }
DEFINE_WORD_CALLS(32)
DEFINE_WORD_CALLS(64)
