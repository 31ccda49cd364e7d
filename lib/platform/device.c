// Calls that wait for a device, or change what it can reach.
#include "platform/types.h"
#include "runtime/errors.h"
#include "runtime/quarantine.h"
#include "runtime/reset.h"
#include "runtime/stack_limit.h"

INTERCEPT(synchronize_device,
          (hipDeviceSynchronize, hipCtxSynchronize, cudaDeviceSynchronize,
           cudaThreadSynchronize, cuCtxSynchronize)) {
  Device *device = device_get(platform_current_device());
  if (device)
    device->may_read_shadow = false;
  Status status = real();
  errors_collect();
  return status;
}

INTERCEPT(synchronize,
          (hipStreamSynchronize, hipStreamSynchronize_spt, hipEventSynchronize,
           cudaStreamSynchronize, cudaStreamSynchronize_ptsz,
           cudaEventSynchronize, cuStreamSynchronize, cuStreamSynchronize_ptsz,
           cuEventSynchronize),
          (void *, handle)) {
  Status status = real(handle);
  errors_collect();
  return status;
}

INTERCEPT(query,
          (hipStreamQuery, hipStreamQuery_spt, hipEventQuery, cudaStreamQuery,
           cudaStreamQuery_ptsz, cudaEventQuery, cuStreamQuery,
           cuStreamQuery_ptsz, cuEventQuery),
          (void *, handle)) {
  Status status = real(handle);
  if (!status)
    errors_collect();
  return status;
}

INTERCEPT(destroy_stream,
          (hipStreamDestroy, cudaStreamDestroy, cuStreamDestroy_v2),
          (void *, stream)) {
  quarantine_release_stream(stream);
  return real(stream);
}

// Evaluates to the status of `call`.
#define RESET(index, call)                                                     \
  ({                                                                           \
    Device *device = device_get(index);                                        \
    if (device)                                                                \
      before_reset(device);                                                    \
    Status status = call;                                                      \
    if (device)                                                                \
      after_reset(device);                                                     \
    status;                                                                    \
  })

INTERCEPT(reset_device, (hipDeviceReset, cudaDeviceReset, cudaThreadExit)) {
  return RESET(platform_current_device(), real());
}

INTERCEPT(reset_primary_context, (cuDevicePrimaryCtxReset_v2), (int, index)) {
  return RESET(index < platform_device_count() ? index : -1, real(index));
}

// hipsan's memory is in whichever context was current when it was needed.
INTERCEPT(destroy_context, (cuCtxDestroy_v2), (void *, context)) {
  void *current = NULL;
  CALL(cuCtxGetCurrent, &current);
  return RESET(current == context ? platform_current_device() : -1,
               real(context));
}

INTERCEPT(set_limit, (hipDeviceSetLimit, cudaDeviceSetLimit, cuCtxSetLimit),
          (int, limit), (size_t, value)) {
  Device *device = device_get(platform_current_device());
  Status status = real(limit, value);
  if (!status && device && limit == LIMIT_STACK)
    stack_limit_forget(device);
  return status;
}

INTERCEPT(get_limit, (hipDeviceGetLimit, cudaDeviceGetLimit, cuCtxGetLimit),
          (size_t *, value), (int, limit)) {
  Device *device = device_get(platform_current_device());
  Status status = real(value, limit);
  if (!status && device && limit == LIMIT_STACK)
    *value = stack_limit_of_program(device, *value);
  return status;
}

INTERCEPT(enable_peer, (hipDeviceEnablePeerAccess, cudaDeviceEnablePeerAccess),
          (int, peer), (unsigned, options)) {
  enum { ALREADY_ENABLED = 704 };
  int device = platform_current_device();
  Status status = real(peer, options);
  if (!status || status == ALREADY_ENABLED)
    device_set_peer(device, peer, true);
  return status;
}

INTERCEPT(disable_peer,
          (hipDeviceDisablePeerAccess, cudaDeviceDisablePeerAccess),
          (int, peer)) {
  int device = platform_current_device();
  Status status = real(peer);
  if (!status)
    device_set_peer(device, peer, false);
  return status;
}

// A context does not tell its device without becoming current.
INTERCEPT(enable_peer_context, (cuCtxEnablePeerAccess), (void *, context),
          (unsigned, options)) {
  int device = platform_current_device();
  Status status = real(context, options);
  for (int peer = 0; !status && peer < platform_device_count(); ++peer)
    device_set_peer(device, peer, true);
  return status;
}
