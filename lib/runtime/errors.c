#include "runtime/errors.h"
#include "runtime/classify.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { EMERGENCY_WAIT_SECONDS = 5 };

// Comes before every other mutex.
static pthread_mutex_t errors_mutex = PTHREAD_MUTEX_INITIALIZER;
// A report runs the program's callback, which may synchronize.
static _Thread_local bool is_collecting;
// Other threads must not return from a synchronizing call meanwhile.
static atomic_bool is_reporting;
// Some record was reported without its count, and still holds its claim.
static atomic_bool awaits_counts;

bool errors_are_pending(void) {
  FOR_EACH_DEVICE (device)
    if (__atomic_load_n(&device->errors->pending, __ATOMIC_ACQUIRE))
      return true;
  return false;
}

typedef struct {
  HipsanErrorRecord record;
  uint32_t index;
} Entry;

static int by_order(const void *left, const void *right) {
  uint64_t first = ((const Entry *)left)->record.order,
           second = ((const Entry *)right)->record.order;
  return (first > second) - (first < second);
}

static Entry *written_records(const Device *device, size_t *count) {
  Entry *entries = NULL;
  for (uint32_t index = 0; index < HIPSAN_ERROR_CAPACITY; ++index) {
    HipsanErrorRecord *record = &device->errors->records[index];
    if (__atomic_load_n(&record->key, __ATOMIC_ACQUIRE))
      APPEND(entries, *count, (Entry){*record, index});
  }
  if (entries)
    qsort(entries, *count, sizeof *entries, by_order);
  return entries;
}

static int by_index(const void *left, const void *right) {
  return (int)((const Entry *)left)->index - (int)((const Entry *)right)->index;
}

// A lane that fails later claims anew, and its finding adds to the count.
static void release_claims(Device *device, Entry *entries, size_t count) {
  static const HipsanErrorClaim free_claims[HIPSAN_ERROR_CAPACITY];
  qsort(entries, count, sizeof *entries, by_index);
  for (size_t first = 0, end; first < count; first = end) {
    uint32_t start = entries[first].index;
    for (end = first; end < count && entries[end].index == start + end - first;
         ++end) {
      uint32_t index = entries[end].index;
      __atomic_store_n(&device->errors->records[index].key, 0,
                       __ATOMIC_RELEASE);
      device->reported_counts[index] = 0;
    }
    device_write(device,
                 device->state + offsetof(HipsanDeviceState, claims[start]),
                 free_claims, (end - first) * sizeof *free_claims);
  }
}

static void collect_device(Device *device, bool may_call_vendor) {
  size_t count = 0;
  Entry *entries = written_records(device, &count);
  HipsanDeviceState *state = NEW(HipsanDeviceState, 1);
  bool has_counts = may_call_vendor &&
                    device_read(device, state, device->state, sizeof *state);
  for (const Entry *entry = entries; entry && entry < entries + count;
       ++entry) {
    uint64_t *reported = &device->reported_counts[entry->index];
    uint64_t failures = MAX(state->claims[entry->index].count, 1);
    if (failures > *reported)
      classify_and_report(device, &entry->record, failures - *reported,
                          *reported != 0, may_call_vendor);
    *reported = MAX(failures, *reported);
  }
  if (state->dropped_sites > device->reported_dropped_sites) {
    report_dropped_sites(state->dropped_sites - device->reported_dropped_sites);
    device->reported_dropped_sites = state->dropped_sites;
  }
  if (count && has_counts)
    release_claims(device, entries, count);
  else if (count && !may_call_vendor)
    awaits_counts = true;
  free(state);
  free(entries);
}

static void collect_all(bool may_call_vendor) {
  is_collecting = is_reporting = true;
  bool recounts = may_call_vendor && atomic_exchange(&awaits_counts, false);
  FOR_EACH_DEVICE (device)
    if (__atomic_exchange_n(&device->errors->pending, 0, __ATOMIC_ACQ_REL) ||
        recounts)
      collect_device(device, may_call_vendor);
  is_collecting = false;
}

static void collect(bool may_call_vendor) {
  if ((!errors_are_pending() && !is_reporting && !awaits_counts) ||
      is_collecting)
    return;
  HOLD(&errors_mutex);
  collect_all(may_call_vendor);
  report_halt_if_needed();
  is_reporting = false;
}

void errors_collect(void) { collect(true); }
void errors_collect_without_counts(void) { collect(false); }

static bool lock_in_time(pthread_mutex_t *mutex) {
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += EMERGENCY_WAIT_SECONDS;
  return !pthread_mutex_timedlock(mutex, &deadline);
}

void errors_collect_in_emergency(void) {
  if (is_collecting || !errors_are_pending() || !lock_in_time(&errors_mutex))
    return;
  // This thread may have been interrupted while it held the state mutex.
  if (lock_in_time(&state_mutex)) {
    pthread_mutex_unlock(&state_mutex);
    collect_all(false);
    is_reporting = false;
  }
  pthread_mutex_unlock(&errors_mutex);
}

void errors_report_call(const Finding *finding) {
  errors_collect();
  report_finding(finding);
  report_halt_if_needed();
}

void errors_announce_gaps(Device *device) {
  uint64_t unknown = 0;
  if (!platform_is_interposed() &&
      device_read(device, &unknown,
                  device->state + offsetof(HipsanDeviceState, unknown_pointers),
                  sizeof unknown) &&
      unknown)
    notice(
        "pointers to memory that hipsan does not know went unchecked %" PRIu64
        " times on device %d; start the program with `hipsan run` to check "
        "them",
        unknown, device->index);
  if (__atomic_exchange_n(&device->errors->heap_untracked, 0, __ATOMIC_RELAXED))
    notice("kernels on device %d allocated more blocks than hipsan can track; "
           "from then on, pointers to unknown memory went unchecked",
           device->index);
}
