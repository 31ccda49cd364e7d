// Choosing, configuring and resetting devices. A context is a device.
#include "cpu/api/api.h"

#define MAX_CONTEXT_DEPTH 64

Device devices[MAX_DEVICES];
static _Thread_local int current_id;
static _Thread_local struct {
  int ids[MAX_CONTEXT_DEPTH], count;
} pushed;

__attribute__((constructor)) static void create_devices(void) {
  for (int id = 0; id < MAX_DEVICES; ++id)
    devices[id] =
        (Device){.id = id, .stack_limit = 1024, .heap_limit = 8 << 20};
}

Device *current_device(void) { return &devices[current_id]; }

bool is_device(int id) { return id >= 0 && id < (int)settings()->devices; }

hipError_t hipInit(unsigned flags) {
  API_CALL;
  VALID(!flags);
  return hipSuccess;
}

hipError_t hipRuntimeGetVersion(int *version) {
  ANSWER(version, settings()->hip_major == HIP_VERSION_MAJOR
                      ? HIP_VERSION
                      : (int)settings()->hip_major * 10000000);
}

hipError_t hipDriverGetVersion(int *version) {
  return hipRuntimeGetVersion(version);
}

hipError_t hipGetDeviceCount(int *count) {
  VALID(count);
  *count = (int)settings()->devices;
  API_CALL;
  return hipSuccess;
}

hipError_t hipGetDevice(int *id) {
  API_CALL;
  ANSWER(id, current_id);
}

hipError_t hipSetDevice(int id) {
  API_CALL;
  REQUIRE(is_device(id), hipErrorInvalidDevice);
  current_id = id;
  return hipSuccess;
}

hipError_t hipDeviceGet(hipDevice_t *device, int id) {
  API_CALL;
  REQUIRE(is_device(id), hipErrorInvalidDevice);
  ANSWER(device, id);
}

hipError_t hipChooseDevice(int *id, const hipDeviceProp_t *wanted) {
  API_CALL;
  VALID(wanted);
  ANSWER(id, 0); // they are all alike
}

hipError_t hipDeviceSynchronize(void) {
  API_CALL;
  TRY(forbid_unsafe_call());
  finish_device(current_device());
  TRY(current_device()->fault);
  return hipSuccess;
}

hipError_t hipDeviceReset(void) {
  API_CALL;
  Device *device = current_device();
  finish_device(device);
  close_streams(device);
  destroy_allocations(device->id);
  free(device->heap);
  device->heap = NULL;
  acknowledge(device->fault);
  device->fault = hipSuccess;
  device->enabled_peers = 0;
  device->flags = 0;
  return hipSuccess;
}

hipError_t hipSetDeviceFlags(unsigned flags) {
  API_CALL;
  VALID(!(flags & ~(hipDeviceScheduleMask | hipDeviceMapHost |
                    hipDeviceLmemResizeToMax)));
  current_device()->flags = flags & hipDeviceScheduleMask;
  return hipSuccess;
}

hipError_t hipGetDeviceFlags(unsigned *flags) {
  API_CALL;
  ANSWER(flags, current_device()->flags);
}

static size_t *find_limit(enum hipLimit_t limit) {
  return limit == hipLimitStackSize        ? &current_device()->stack_limit
         : limit == hipLimitMallocHeapSize ? &current_device()->heap_limit
                                           : NULL;
}

hipError_t hipDeviceGetLimit(size_t *value, enum hipLimit_t limit) {
  API_CALL;
  VALID(limit < hipLimitRange);
  REQUIRE(find_limit(limit), hipErrorUnsupportedLimit);
  ANSWER(value, *find_limit(limit));
}

hipError_t hipDeviceSetLimit(enum hipLimit_t limit, size_t value) {
  API_CALL;
  VALID(limit < hipLimitRange);
  REQUIRE(find_limit(limit), hipErrorUnsupportedLimit);
  VALID(limit != hipLimitStackSize || value <= 128 << 10);
  ANSWER(find_limit(limit), value);
}

// AMD GPUs have nothing to configure here, and accept these hints too.
hipError_t hipDeviceSetCacheConfig(hipFuncCache_t config) {
  API_CALL;
  VALID(config <= hipFuncCachePreferEqual);
  return hipSuccess;
}

hipError_t hipDeviceGetCacheConfig(hipFuncCache_t *config) {
  API_CALL;
  ANSWER(config, hipFuncCachePreferNone);
}

hipError_t hipDeviceSetSharedMemConfig(hipSharedMemConfig config) {
  API_CALL;
  VALID(config <= hipSharedMemBankSizeEightByte);
  return hipSuccess;
}

hipError_t hipDeviceGetSharedMemConfig(hipSharedMemConfig *config) {
  API_CALL;
  ANSWER(config, hipSharedMemBankSizeFourByte);
}

hipError_t hipDeviceCanAccessPeer(int *can_access, int id, int peer) {
  API_CALL;
  REQUIRE(is_device(id) && is_device(peer), hipErrorInvalidDevice);
  ANSWER(can_access, id != peer);
}

hipError_t hipDeviceEnablePeerAccess(int peer, unsigned flags) {
  API_CALL;
  VALID(!flags);
  REQUIRE(is_device(peer) && peer != current_id, hipErrorInvalidDevice);
  REQUIRE(!(current_device()->enabled_peers >> peer & 1),
          hipErrorPeerAccessAlreadyEnabled);
  current_device()->enabled_peers |= 1u << peer;
  return hipSuccess;
}

hipError_t hipDeviceDisablePeerAccess(int peer) {
  API_CALL;
  REQUIRE(is_device(peer) && peer != current_id, hipErrorInvalidDevice);
  REQUIRE(current_device()->enabled_peers >> peer & 1,
          hipErrorPeerAccessNotEnabled);
  current_device()->enabled_peers &= ~(1u << peer);
  return hipSuccess;
}

hipError_t hipDeviceGetP2PAttribute(int *value, hipDeviceP2PAttr attribute,
                                    int id, int peer) {
  API_CALL;
  REQUIRE(is_device(id) && is_device(peer) && id != peer,
          hipErrorInvalidDevice);
  VALID(attribute <= hipDevP2PAttrHipArrayAccessSupported);
  ANSWER(value, attribute == hipDevP2PAttrAccessSupported ||
                    attribute == hipDevP2PAttrNativeAtomicSupported);
}

static bool is_context(hipCtx_t context) {
  return context >= devices && context < devices + settings()->devices;
}

hipError_t hipDevicePrimaryCtxRetain(hipCtx_t *context, hipDevice_t id) {
  API_CALL;
  REQUIRE(is_device(id), hipErrorInvalidDevice);
  ANSWER(context, &devices[id]);
}

hipError_t hipDevicePrimaryCtxRelease(hipDevice_t id) {
  API_CALL;
  REQUIRE(is_device(id), hipErrorInvalidDevice);
  return hipSuccess;
}

hipError_t hipCtxPushCurrent(hipCtx_t context) {
  API_CALL;
  REQUIRE(is_context(context), hipErrorInvalidContext);
  REQUIRE(pushed.count < MAX_CONTEXT_DEPTH, hipErrorOutOfMemory);
  pushed.ids[pushed.count++] = current_id;
  return hipSetDevice(context->id);
}

hipError_t hipCtxPopCurrent(hipCtx_t *context) {
  API_CALL;
  REQUIRE(pushed.count, hipErrorInvalidContext);
  if (context)
    *context = current_device();
  return hipSetDevice(pushed.ids[--pushed.count]);
}

hipError_t hipCtxCreate(hipCtx_t *context, unsigned flags, hipDevice_t id) {
  (void)flags;
  return hipDevicePrimaryCtxRetain(context, id) ?: hipCtxPushCurrent(*context);
}

hipError_t hipCtxDestroy(hipCtx_t context) {
  API_CALL;
  VALID(is_context(context));
  return pushed.count && context == current_device() ? hipCtxPopCurrent(NULL)
                                                     : hipSuccess;
}

hipError_t hipCtxSetCurrent(hipCtx_t context) {
  API_CALL;
  REQUIRE(!context || is_context(context), hipErrorInvalidContext);
  return context ? hipSetDevice(context->id) : hipSuccess;
}

hipError_t hipCtxGetCurrent(hipCtx_t *context) {
  API_CALL;
  ANSWER(context, current_device());
}

hipError_t hipCtxGetDevice(hipDevice_t *id) { return hipGetDevice(id); }

hipError_t hipCtxSynchronize(void) { return hipDeviceSynchronize(); }
