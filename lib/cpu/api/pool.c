// Stream-ordered memory: pools, which only count, and graphs' allocations.
#include "cpu/api/graph.h"

typedef struct {
  uint64_t current, high;
} Usage;

typedef struct ihipMemPoolHandle_t {
  HandleKind kind;
  int device;
  size_t max_bytes; // or 0
  Usage usage;
  uint64_t release_threshold;
  int reuse_policies[hipMemPoolReuseAllowInternalDependencies + 1];
  hipMemAccessFlags access[MAX_DEVICES];
} Pool;

static Usage graph_usage[MAX_DEVICES];

static void add_usage(Usage *usage, uint64_t bytes) {
  if ((usage->current += bytes) > usage->high)
    usage->high = usage->current;
}

static bool is_device_location(hipMemLocation location) {
  return location.type == hipMemLocationTypeDevice && is_device(location.id);
}

// A pool is never freed, since its allocations may outlive it.
static Pool *create_pool(int device) {
  Pool *pool = allocate(sizeof *pool);
  *pool = (Pool){.device = device, .reuse_policies = {0, 1, 1, 1}};
  pool->access[device] = hipMemAccessFlagsProtReadWrite;
  return add_handle(pool, HANDLE_POOL);
}

static Pool *default_pool(Device *device) {
  return device->default_pool = device->default_pool ?: create_pool(device->id);
}

void return_to_pool(const Allocation *allocation) {
  if (allocation->pool)
    allocation->pool->usage.current -= allocation->bytes;
  if (allocation->is_graph_memory)
    graph_usage[allocation->device].current -= allocation->bytes;
}

// A graph's allocation keeps its address until no node can allocate it again,
// and nothing that a launch allocated is left to free.
hipError_t make_graph_allocation(hipMemAllocNodeParams *parameters,
                                 Command *command) {
  VALID(parameters && parameters->bytesize &&
        parameters->poolProps.allocType == hipMemAllocationTypePinned &&
        is_device_location(parameters->poolProps.location));
  int device = parameters->poolProps.location.id;
  Allocation *allocation =
      create_allocation(parameters->bytesize, MEMORY_DEVICE, device);
  REQUIRE(allocation, hipErrorOutOfMemory);
  allocation->is_graph_memory = true;
  allocation->graph_references = 1;
  add_usage(&graph_usage[device], allocation->bytes);
  parameters->dptr = allocation->base;
  ANSWER(command, (Command){COMMAND_ALLOCATE, .allocation = *parameters});
}

static Allocation *find_graph_memory(void *address) {
  Allocation *allocation = find_allocation(address);
  return allocation && allocation->is_graph_memory ? allocation : NULL;
}

void retain_graph_memory(void *address) {
  if (find_graph_memory(address))
    ++find_graph_memory(address)->graph_references;
}

void release_graph_memory(void *address) {
  Allocation *allocation = find_graph_memory(address);
  if (allocation && !--allocation->graph_references && !allocation->is_live)
    destroy_allocation(allocation);
}

void set_graph_memory_live(void *address, bool is_live) {
  if (find_graph_memory(address))
    find_graph_memory(address)->is_live = is_live;
}

hipError_t hipMallocFromPoolAsync(void **address, size_t bytes,
                                  hipMemPool_t pool, hipStream_t stream) {
  API_CALL;
  VALID(address && is_handle(pool, HANDLE_POOL));
  TRY(resolve_stream(&stream));
  *address = NULL;
  if (!bytes)
    return hipSuccess;
  if (stream->capture) {
    hipMemAllocNodeParams node = {
        {.allocType = hipMemAllocationTypePinned,
         .location = {hipMemLocationTypeDevice, pool->device}},
        .bytesize = bytes};
    Command command;
    TRY(make_graph_allocation(&node, &command));
    TRY(submit(stream, command));
    ANSWER(address, node.dptr);
  }
  REQUIRE(!pool->max_bytes || bytes <= pool->max_bytes - pool->usage.current,
          hipErrorOutOfMemory);
  Allocation *allocation =
      create_allocation(bytes, MEMORY_DEVICE, pool->device);
  if (!allocation) { // frees that are still queued may make room
    finish_device(&devices[pool->device]);
    allocation = create_allocation(bytes, MEMORY_DEVICE, pool->device);
  }
  REQUIRE(allocation, hipErrorOutOfMemory);
  allocation->pool = pool;
  add_usage(&pool->usage, bytes);
  ANSWER(address, allocation->base);
}

hipError_t hipMallocAsync(void **address, size_t bytes, hipStream_t stream) {
  API_CALL;
  TRY(resolve_stream(&stream));
  return hipMallocFromPoolAsync(
      address, bytes, stream->device->pool ?: default_pool(stream->device),
      stream);
}

hipError_t hipFreeAsync(void *address, hipStream_t stream) {
  API_CALL;
  TRY(resolve_stream(&stream));
  Allocation *allocation = find_allocation(address);
  VALID(allocation && allocation->base == address &&
        allocation->kind < MEMORY_REGISTERED && !allocation->is_being_freed);
  if (stream->capture) {
    VALID(allocation->is_graph_memory);
  } else if (allocation->graph_references) {
    ANSWER(&allocation->is_live, false);
  } else {
    return_to_pool(allocation);
    allocation->is_being_freed = true;
  }
  return submit(stream, (Command){COMMAND_FREE, .freed = address});
}

hipError_t hipMemPoolCreate(hipMemPool_t *pool,
                            const hipMemPoolProps *properties) {
  API_CALL;
  VALID(pool && properties &&
        properties->allocType == hipMemAllocationTypePinned &&
        is_device_location(properties->location));
  *pool = create_pool(properties->location.id);
  ANSWER(&(*pool)->max_bytes, properties->maxSize);
}

hipError_t hipMemPoolDestroy(hipMemPool_t pool) {
  API_CALL;
  VALID(is_handle(pool, HANDLE_POOL) &&
        pool != devices[pool->device].default_pool);
  if (devices[pool->device].pool == pool)
    devices[pool->device].pool = NULL;
  remove_handle(pool);
  return hipSuccess;
}

hipError_t hipDeviceGetDefaultMemPool(hipMemPool_t *pool, int device) {
  API_CALL;
  REQUIRE(is_device(device), hipErrorInvalidDevice);
  ANSWER(pool, default_pool(&devices[device]));
}

hipError_t hipDeviceGetMemPool(hipMemPool_t *pool, int device) {
  API_CALL;
  VALID(is_device(device));
  ANSWER(pool, devices[device].pool ?: default_pool(&devices[device]));
}

hipError_t hipDeviceSetMemPool(int device, hipMemPool_t pool) {
  API_CALL;
  VALID(is_device(device) && is_handle(pool, HANDLE_POOL));
  REQUIRE(pool->device == device, hipErrorInvalidDevice);
  ANSWER(&devices[device].pool, pool);
}

hipError_t hipMemPoolTrimTo(hipMemPool_t pool, size_t kept_bytes) {
  API_CALL;
  (void)kept_bytes; // a pool keeps no free memory
  VALID(is_handle(pool, HANDLE_POOL));
  return hipSuccess;
}

static bool is_high_mark(hipMemPoolAttr attribute) {
  return attribute == hipMemPoolAttrReservedMemHigh ||
         attribute == hipMemPoolAttrUsedMemHigh;
}

hipError_t hipMemPoolGetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute,
                                  void *value) {
  API_CALL;
  VALID(is_handle(pool, HANDLE_POOL) && attribute &&
        attribute <= hipMemPoolAttrUsedMemHigh);
  if (attribute < COUNT_OF(pool->reuse_policies))
    ANSWER((int *)value, pool->reuse_policies[attribute]);
  if (attribute == hipMemPoolAttrReleaseThreshold)
    ANSWER((uint64_t *)value, pool->release_threshold);
  ANSWER((uint64_t *)value,
         is_high_mark(attribute) ? pool->usage.high : pool->usage.current);
}

hipError_t hipMemPoolSetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute,
                                  void *value) {
  API_CALL;
  VALID(is_handle(pool, HANDLE_POOL) && attribute && value);
  if (attribute < COUNT_OF(pool->reuse_policies))
    ANSWER(&pool->reuse_policies[attribute], *(int *)value);
  if (attribute == hipMemPoolAttrReleaseThreshold)
    ANSWER(&pool->release_threshold, *(uint64_t *)value);
  VALID(is_high_mark(attribute) && !*(uint64_t *)value);
  ANSWER(&pool->usage.high, pool->usage.current);
}

hipError_t hipMemPoolSetAccess(hipMemPool_t pool,
                               const hipMemAccessDesc *grants, size_t count) {
  API_CALL;
  VALID(is_handle(pool, HANDLE_POOL) && (grants || !count));
  for (size_t i = 0; i < count; ++i) {
    REQUIRE(is_device_location(grants[i].location), hipErrorInvalidDevice);
    pool->access[grants[i].location.id] = grants[i].flags;
  }
  return hipSuccess;
}

hipError_t hipMemPoolGetAccess(hipMemAccessFlags *flags, hipMemPool_t pool,
                               hipMemLocation *location) {
  API_CALL;
  VALID(is_handle(pool, HANDLE_POOL) && location &&
        is_device_location(*location));
  ANSWER(flags, pool->access[location->id]);
}

static bool is_graph_high_mark(hipGraphMemAttributeType attribute) {
  return attribute == hipGraphMemAttrUsedMemHigh ||
         attribute == hipGraphMemAttrReservedMemHigh;
}

hipError_t hipDeviceGetGraphMemAttribute(int device,
                                         hipGraphMemAttributeType attribute,
                                         void *value) {
  API_CALL;
  REQUIRE(is_device(device), hipErrorInvalidDevice);
  ANSWER((uint64_t *)value, is_graph_high_mark(attribute)
                                ? graph_usage[device].high
                                : graph_usage[device].current);
}

hipError_t hipDeviceSetGraphMemAttribute(int device,
                                         hipGraphMemAttributeType attribute,
                                         void *value) {
  API_CALL;
  REQUIRE(is_device(device), hipErrorInvalidDevice);
  VALID(is_graph_high_mark(attribute) && value && !*(uint64_t *)value);
  ANSWER(&graph_usage[device].high, graph_usage[device].current);
}

hipError_t hipDeviceGraphMemTrim(int device) {
  API_CALL;
  REQUIRE(is_device(device), hipErrorInvalidDevice);
  return hipSuccess;
}
