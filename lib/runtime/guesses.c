#include "runtime/guesses.h"
#include "runtime/bounds.h"
#include "runtime/history.h"

#include <string.h>

// A kernel's guesses are at fixed offsets, so only the start of a copy matters.
enum { WORDS_SCANNED = 512, POINTERS_PER_COPY = 128, MAX_POINTERS = 1 << 20 };

// Stands for a null pointer, which a map cannot hold.
#define KNOWN_NULL UINT64_C(1)

static Map pointers_by_place;
static size_t pointer_count;

typedef struct {
  uint64_t words[WORDS_SCANNED];
  size_t count;
} Words;

typedef struct __attribute__((packed)) {
  uint64_t value;
} Word;

static bool is_pinned(const Object *object, uint64_t address, uint64_t bytes) {
  return object && object_is_live(object) && !object->is_adopted &&
         object->memory == MEMORY_PINNED &&
         address + bytes <= object_end(object);
}

static bool may_be_pointer(uint64_t word) {
  return word >= atomic_load_explicit(&objects_lowest, memory_order_relaxed) &&
         word < atomic_load_explicit(&objects_highest, memory_order_relaxed);
}

// Returns whether any of the words may be a pointer.
static bool read_words(Words *read, const void *from, uint64_t bytes) {
  read->count = MIN(bytes / sizeof(uint64_t), WORDS_SCANNED);
  bytes = read->count * sizeof(uint64_t);
  if (!bytes || !flags.remove_checks)
    return false;
  bool is_known;
  {
    HOLD(&state_mutex);
    const Object *source = object_in_layer(LAYER_ALLOCATIONS, address_of(from));
    is_known = source && source->state != OBJECT_RELEASED;
    // Reading managed memory would move it to the host.
    if (is_known && !is_pinned(source, address_of(from), bytes))
      return false;
  }
  // Vendors accept device memory here, whatever the call says. A plain memcpy
  // would show a poisoned pool to host ASan.
  if (is_known)
    for (size_t index = 0; index < read->count; ++index)
      read->words[index] = ((const volatile Word *)from)[index].value;
  else if (read_any_address(read->words, address_of(from), bytes) != READ_DONE)
    return false;
  for (size_t index = 0; index < read->count; ++index)
    if (may_be_pointer(read->words[index]))
      return true;
  return false;
}

static void remember(uint64_t to, const Words *read) {
  HOLD(&state_mutex);
  for (size_t index = 0, kept = 0;
       index < read->count && kept < POINTERS_PER_COPY; ++index) {
    uint64_t word = read->words[index], place = to + index * sizeof word;
    if (!word)
      word = KNOWN_NULL;
    else if (!may_be_pointer(word) || !object_at(word))
      continue;
    ++kept;
    uint64_t old = address_of(map_get(&pointers_by_place, place));
    if (old == word || (!old && pointer_count == MAX_POINTERS))
      continue;
    pointer_count += !old;
    map_put(&pointers_by_place, place, (void *)word);
    ++objects_version;
  }
}

void guesses_note_copy(uint64_t to, const void *from, uint64_t bytes) {
  Words read;
  if (read_words(&read, from, bytes))
    remember(to, &read);
}

void guesses_note_variable(const void *stub, uint64_t offset, const void *from,
                           uint64_t bytes) {
  Words read;
  if (!read_words(&read, from, bytes))
    return;
  PlatformScope scope = platform_enter(platform_current_device());
  uint64_t variable = platform_variable_address(stub);
  platform_leave(scope);
  if (variable)
    remember(variable + offset, &read);
}

void guesses_forget(uint64_t first, uint64_t end) {
  for (; map_at_or_after(&pointers_by_place, &first) && first < end;
       --pointer_count)
    map_remove(&pointers_by_place, first);
}

void guesses_review(Device *device) {
  uint64_t *serial = &device->errors->wrong_guess;
  if (!__atomic_load_n(serial, __ATOMIC_RELAXED))
    return;
  LaunchRecord launch;
  bool *is_wrong =
      history_find(__atomic_exchange_n(serial, 0, __ATOMIC_RELAXED), &launch)
          ? &((LoadedKernel *)launch.kernel)->guesses_wrongly
          : &device->guesses_wrongly;
  objects_version += !*is_wrong;
  *is_wrong = true;
}

static uint64_t pointer_at(uint64_t place) {
  uint64_t pointer;
  if (!is_pinned(object_in_layer(LAYER_ALLOCATIONS, place), place,
                 sizeof pointer))
    return address_of(map_get(&pointers_by_place, place));
  memcpy(&pointer, (void *)place, sizeof pointer);
  return pointer ? pointer : KNOWN_NULL;
}

// 0 if there is no guess.
static uint64_t guess_pointer(const Launch *launch, uint32_t slot) {
  const LoadedKernel *kernel = launch->kernel;
  const HipsanSlotEntry *entry = &kernel->slots[slot];
  guesses_review(kernel->device);
  if (kernel->guesses_wrongly || kernel->device->guesses_wrongly)
    return 0;
  if (entry->source == HIPSAN_SLOT_IN_VARIABLE)
    return pointer_at(kernel->variable_addresses[slot] + entry->offset);
  uint64_t source = launch->pointers[entry->argument];
  return source ? pointer_at(source + entry->offset) : KNOWN_NULL;
}

Object *guess_object(Launch *launch, uint32_t slot) {
  uint64_t pointer = guess_pointer(launch, slot);
  Object *object = pointer > KNOWN_NULL ? object_at(pointer) : NULL;
  bool is_usable = object && object_is_live(object) &&
                   pointer < object_end(object) &&
                   (!object->is_adopted || platform_is_interposed()) &&
                   device_reaches(launch->kernel->device, object);
  launch->pointers[slot] = is_usable ? pointer : 0;
  // A kernel does not follow an optional member that is null.
  launch->lacks_guess |= !is_usable && pointer != KNOWN_NULL;
  return is_usable ? object : NULL;
}
