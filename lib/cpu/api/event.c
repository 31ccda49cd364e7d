#include "cpu/api/api.h"

Event *retain_event(Event *event) {
  ++event->references;
  return event;
}

void release_event(Event *event) {
  if (--event->references)
    return;
  CLEAR(event->captured_nodes);
  free(event);
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
  API_CALL;
  VALID(event);
  VALID(!(flags & ~(hipEventBlockingSync | hipEventDisableTiming |
                    hipEventInterprocess | hipEventDisableSystemFence |
                    hipEventReleaseToDevice | hipEventReleaseToSystem)));
  VALID(!(flags & hipEventInterprocess) || flags & hipEventDisableTiming);
  *event = retain_event(add_handle(allocate(sizeof(Event)), HANDLE_EVENT));
  (*event)->flags = flags;
  return hipSuccess;
}

hipError_t hipEventCreate(hipEvent_t *event) {
  return hipEventCreateWithFlags(event, 0);
}

hipError_t hipEventDestroy(hipEvent_t event) {
  API_CALL;
  REQUIRE(is_handle(event, HANDLE_EVENT), hipErrorInvalidHandle);
  remove_handle(event);
  release_event(event);
  return hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  API_CALL;
  REQUIRE(is_handle(event, HANDLE_EVENT), hipErrorInvalidHandle);
  TRY(resolve_stream(&stream));
  if (stream->capture)
    return capture_event_record(stream, event);
  return submit(stream,
                (Command){COMMAND_RECORD, .event = retain_event(event)});
}

EXPORT hipError_t hipEventRecordWithFlags(hipEvent_t event, hipStream_t stream,
                                          unsigned is_external) {
  API_CALL;
  VALID(is_external <= 1);
  if (!is_external)
    return hipEventRecord(event, stream);
  REQUIRE(is_handle(event, HANDLE_EVENT), hipErrorInvalidHandle);
  TRY(resolve_stream(&stream));
  return submit(stream,
                (Command){COMMAND_RECORD, .event = retain_event(event)});
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event,
                              unsigned is_external) {
  API_CALL;
  REQUIRE(is_handle(event, HANDLE_EVENT), hipErrorInvalidHandle);
  VALID(is_external <= 1);
  TRY(resolve_stream(&stream));
  if (stream->capture && is_external)
    return submit(stream,
                  (Command){COMMAND_WAIT_EVENT, .event = retain_event(event)});
  if (stream->capture || is_capture_active(event->capture_id))
    return capture_event_wait(stream, event);
  if (has_passed(event->point))
    return hipSuccess;
  return submit(stream, (Command){COMMAND_WAIT, .point = event->point});
}

static hipError_t check_recorded(const Event *event) {
  REQUIRE(is_handle(event, HANDLE_EVENT), hipErrorInvalidHandle);
  return forbid_captured_event(event);
}

static hipError_t fault_at(Point point) {
  TRY(point.stream ? point.stream->device->fault : hipSuccess);
  return hipSuccess;
}

hipError_t hipEventQuery(hipEvent_t event) {
  API_CALL;
  TRY(check_recorded(event));
  REQUIRE(has_passed(event->point), hipErrorNotReady);
  return fault_at(event->point);
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  API_CALL;
  TRY(check_recorded(event));
  Point point = event->point;
  wait_for(point);
  return fault_at(point);
}

static hipError_t check_timed(const Event *event) {
  TRY(check_recorded(event));
  REQUIRE(event->point.stream && !(event->flags & hipEventDisableTiming),
          hipErrorInvalidHandle);
  REQUIRE(has_passed(event->point), hipErrorNotReady);
  return hipSuccess;
}

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start,
                               hipEvent_t stop) {
  API_CALL;
  TRY(check_timed(start));
  TRY(check_timed(stop));
  ANSWER(milliseconds,
         (float)(int64_t)(stop->nanoseconds - start->nanoseconds) / 1e6f);
}
