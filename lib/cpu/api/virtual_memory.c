// Virtual memory management. Physical memory is an anonymous file.
#include "cpu/api/api.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct ihipMemGenericAllocationHandle {
  HandleKind kind;
  int descriptor;
  size_t bytes;
  unsigned references; // by the program and by mappings
  hipMemAllocationProp properties;
} PhysicalMemory;

static ARRAY(Bytes) reservations;

size_t accessible_bytes(const Allocation *allocation, const void *address) {
  const char *end = allocation->base + allocation->bytes;
  while (allocation->kind == MEMORY_MAPPED &&
         (allocation = find_allocation(end)) &&
         allocation->kind == MEMORY_MAPPED)
    end += allocation->bytes;
  return end - (const char *)address;
}

static void *map_nothing(void *address, size_t bytes, int flags) {
  return mmap(address, bytes, PROT_NONE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
}

static Bytes *find_reservation(const void *address, size_t bytes) {
  FOR_EACH (reservation, reservations) {
    size_t offset = (uintptr_t)address - (uintptr_t)reservation->data;
    if (offset < reservation->size && bytes <= reservation->size - offset)
      return reservation;
  }
  return NULL;
}

hipError_t
hipMemGetAllocationGranularity(size_t *granularity,
                               const hipMemAllocationProp *properties,
                               hipMemAllocationGranularity_flags option) {
  API_CALL;
  VALID(properties && option <= hipMemAllocationGranularityRecommended);
  ANSWER(granularity, PAGE_BYTES);
}

hipError_t hipMemAddressReserve(void **address, size_t bytes, size_t alignment,
                                void *hint, unsigned long long flags) {
  API_CALL;
  VALID(address && bytes && bytes % PAGE_BYTES == 0 && !flags &&
        !(alignment & (alignment - 1)));
  size_t slack = alignment > PAGE_BYTES ? alignment : 0;
  char *start = map_nothing(hint, bytes + slack, 0);
  REQUIRE(start != MAP_FAILED, hipErrorOutOfMemory);
  char *base = (char *)align_up((uintptr_t)start, slack ?: 1);
  munmap(start, base - start);
  munmap(base + bytes, start + slack - base);
  PUSH(reservations, (Bytes){base, bytes});
  ANSWER(address, base);
}

hipError_t hipMemAddressFree(void *address, size_t bytes) {
  API_CALL;
  Bytes *reservation = find_reservation(address, bytes);
  VALID(reservation && reservation->size == bytes &&
        !overlaps_allocation(address, bytes));
  munmap(address, bytes);
  *reservation = reservations.items[--reservations.count];
  return hipSuccess;
}

static hipError_t adopt_file(int descriptor, size_t bytes,
                             const hipMemAllocationProp *properties,
                             PhysicalMemory **memory) {
  Device *device = &devices[properties->location.id];
  if (bytes > (settings()->memory_mb << 20) - device->used_bytes ||
      ftruncate(descriptor, (off_t)bytes)) {
    close(descriptor);
    return fail(hipErrorOutOfMemory);
  }
  device->used_bytes += bytes;
  *memory = allocate(sizeof **memory);
  **memory = (PhysicalMemory){0, descriptor, bytes, 1, *properties};
  add_handle(*memory, HANDLE_PHYSICAL_MEMORY);
  return hipSuccess;
}

hipError_t hipMemCreate(PhysicalMemory **memory, size_t bytes,
                        const hipMemAllocationProp *properties,
                        unsigned long long flags) {
  API_CALL;
  VALID(memory && bytes && bytes % PAGE_BYTES == 0 && !flags && properties &&
        properties->type == hipMemAllocationTypePinned &&
        properties->location.type == hipMemLocationTypeDevice);
  REQUIRE(is_device(properties->location.id), hipErrorInvalidDevice);
  return adopt_file(memfd_create("hipMemCreate", MFD_CLOEXEC), bytes,
                    properties, memory);
}

hipError_t hipMemRelease(PhysicalMemory *memory) {
  API_CALL;
  VALID(is_handle(memory, HANDLE_PHYSICAL_MEMORY));
  if (--memory->references)
    return hipSuccess;
  devices[memory->properties.location.id].used_bytes -= memory->bytes;
  remove_handle(memory);
  close(memory->descriptor);
  free(memory);
  return hipSuccess;
}

// The mapping cannot be touched until hipMemSetAccess.
hipError_t hipMemMap(void *address, size_t bytes, size_t offset,
                     PhysicalMemory *memory, unsigned long long flags) {
  API_CALL;
  VALID(is_handle(memory, HANDLE_PHYSICAL_MEMORY) && bytes &&
        bytes <= memory->bytes && !offset && !flags);
  VALID(find_reservation(address, bytes) &&
        !overlaps_allocation(address, bytes));
  VALID(mmap(address, bytes, PROT_NONE, MAP_SHARED | MAP_FIXED,
             memory->descriptor, 0) != MAP_FAILED);
  ++memory->references;
  track(address, bytes, MEMORY_MAPPED, memory->properties.location.id)
      ->physical = memory;
  return hipSuccess;
}

static bool is_mapped(const void *address, size_t bytes) {
  const Allocation *first = find_allocation(address);
  return bytes && first && first->kind == MEMORY_MAPPED &&
         bytes <= accessible_bytes(first, address);
}

hipError_t hipMemUnmap(void *address, size_t bytes) {
  API_CALL;
  VALID(is_mapped(address, bytes));
  finish_device(&devices[find_allocation(address)->device]);
  VALID(is_mapped(address, bytes) && find_allocation(address)->base == address);
  for (char *next = address; next < (char *)address + bytes;) {
    Allocation *mapping = find_allocation(next);
    map_nothing(next, mapping->bytes, MAP_FIXED);
    next += mapping->bytes;
    hipMemRelease(mapping->physical);
    destroy_allocation(mapping);
  }
  return hipSuccess;
}

// The devices share the host's page tables, so the widest grant counts.
hipError_t hipMemSetAccess(void *address, size_t bytes,
                           const hipMemAccessDesc *grants, size_t count) {
  API_CALL;
  VALID(is_mapped(address, bytes) && grants && count);
  for (size_t i = 0; i < count; ++i)
    VALID(is_device(grants[i].location.id));
  for (char *next = address; next < (char *)address + bytes;) {
    Allocation *mapping = find_allocation(next);
    for (size_t i = 0; i < count; ++i)
      mapping->access[grants[i].location.id] = grants[i].flags;
    int protection = PROT_NONE; // hipMemAccessFlags has the same bits
    for (int id = 0; id < MAX_DEVICES; ++id)
      protection |= mapping->access[id] & (PROT_READ | PROT_WRITE);
    REQUIRE(!mprotect(mapping->base, mapping->bytes, protection),
            hipErrorOutOfMemory);
    next = mapping->base + mapping->bytes;
  }
  return hipSuccess;
}

hipError_t hipMemGetAccess(unsigned long long *flags,
                           const hipMemLocation *location, void *address) {
  API_CALL;
  VALID(is_mapped(address, 1) && location && is_device(location->id));
  ANSWER(flags, find_allocation(address)->access[location->id]);
}

hipError_t hipMemRetainAllocationHandle(PhysicalMemory **memory,
                                        void *address) {
  API_CALL;
  VALID(memory && is_mapped(address, 1));
  *memory = find_allocation(address)->physical;
  ++(*memory)->references;
  return hipSuccess;
}

hipError_t
hipMemGetAllocationPropertiesFromHandle(hipMemAllocationProp *properties,
                                        PhysicalMemory *memory) {
  API_CALL;
  VALID(is_handle(memory, HANDLE_PHYSICAL_MEMORY));
  ANSWER(properties, memory->properties);
}

hipError_t hipMemExportToShareableHandle(void *descriptor,
                                         PhysicalMemory *memory,
                                         hipMemAllocationHandleType type,
                                         unsigned long long flags) {
  API_CALL;
  VALID(is_handle(memory, HANDLE_PHYSICAL_MEMORY) && !flags &&
        type == hipMemHandleTypePosixFileDescriptor);
  ANSWER((int *)descriptor, dup(memory->descriptor));
}

// HIP 6 takes the descriptor's address, and HIP 7 its value.
hipError_t hipMemImportFromShareableHandle(PhysicalMemory **memory,
                                           void *handle,
                                           hipMemAllocationHandleType type) {
  API_CALL;
  VALID(memory && handle && type == hipMemHandleTypePosixFileDescriptor);
  int descriptor =
      (uintptr_t)handle <= UINT16_MAX ? (int)(uintptr_t)handle : *(int *)handle;
  struct stat status;
  VALID(!fstat(descriptor, &status) && fcntl(descriptor, F_GET_SEALS) >= 0);
  return adopt_file(
      fcntl(descriptor, F_DUPFD_CLOEXEC, 0), status.st_size,
      &(hipMemAllocationProp){
          .type = hipMemAllocationTypePinned,
          .location = {hipMemLocationTypeDevice, current_device()->id}},
      memory);
}
