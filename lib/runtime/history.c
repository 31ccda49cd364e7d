#include "runtime/history.h"

#include <stdlib.h>

// A ring holds more launches than a vendor queues on a stream. There are
// several, so that a busy stream does not push out a slow one's launches.
enum { RING_BITS = 4, RING_LAUNCHES = 16384 };

typedef struct {
  LaunchRecord *launches;
  uint64_t count;
} Ring;

typedef struct {
  LaunchRecord launch;
  size_t uses;
} Pin;

static Ring rings[1 << RING_BITS], unpinned;
static Map pins;

static void ring_add(Ring *ring, const LaunchRecord *launch) {
  if (!ring->launches)
    ring->launches = NEW(LaunchRecord, RING_LAUNCHES);
  ring->launches[ring->count++ % RING_LAUNCHES] = *launch;
}

static const LaunchRecord *ring_find(const Ring *ring, uint64_t serial) {
  for (uint64_t age = 1; age <= MIN(ring->count, RING_LAUNCHES); ++age) {
    const LaunchRecord *launch =
        &ring->launches[(ring->count - age) % RING_LAUNCHES];
    if (launch->serial == serial)
      return launch;
  }
  return NULL;
}

void history_add(const LaunchRecord *launch, const void *stream) {
  uint64_t key =
      stream == STREAM_PER_THREAD ? pthread_self() : address_of(stream);
  ring_add(&rings[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RING_BITS)],
           launch);
}

void history_pin(const LaunchRecord *launch) {
  Pin *pin = map_get(&pins, launch->serial);
  if (!pin)
    map_put(&pins, launch->serial, pin = NEW(Pin, 1));
  pin->launch = *launch;
  ++pin->uses;
}

void history_unpin(uint64_t serial) {
  Pin *pin = map_get(&pins, serial);
  if (!pin || --pin->uses)
    return;
  ring_add(&unpinned, &pin->launch);
  free(map_remove(&pins, serial));
}

bool history_find(uint64_t serial, LaunchRecord *launch) {
  const Pin *pin = map_get(&pins, serial);
  const LaunchRecord *found = pin ? &pin->launch : NULL;
  for (size_t index = 0; !found && index < 1 << RING_BITS; ++index)
    found = ring_find(&rings[index], serial);
  if (!found)
    found = ring_find(&unpinned, serial);
  if (found)
    *launch = *found;
  return found;
}
