// Stream capture, and the calls that spoil one.
#include "cpu/api/graph.h"

typedef struct Capture {
  uint64_t id;
  Graph *graph;
  bool owns_graph, is_invalidated;
  hipStreamCaptureMode mode;
  pthread_t thread;
  ARRAY(Stream *) streams; // the first began it
} Capture;

static ARRAY(Capture *) captures;
static _Thread_local hipStreamCaptureMode thread_mode;

static Capture *find_capture(uint64_t id) {
  FOR_EACH (capture, captures) {
    if ((*capture)->id == id)
      return *capture;
  }
  return NULL;
}

bool is_capture_active(uint64_t id) { return find_capture(id); }

hipError_t invalidate_capture(Stream *stream) {
  stream->capture->is_invalidated = true;
  return fail(hipErrorStreamCaptureUnsupported);
}

static hipError_t invalidate_where(bool (*conflicts)(const Capture *),
                                   hipError_t error) {
  bool any = false;
  FOR_EACH (capture, captures) {
    if (conflicts(*capture))
      any = (*capture)->is_invalidated = true;
  }
  REQUIRE(!any, error);
  return hipSuccess;
}

static bool forbids_unsafe_calls(const Capture *capture) {
  if (thread_mode == hipStreamCaptureModeRelaxed ||
      capture->mode == hipStreamCaptureModeRelaxed)
    return false;
  return pthread_equal(capture->thread, pthread_self()) ||
         (thread_mode == hipStreamCaptureModeGlobal &&
          capture->mode == hipStreamCaptureModeGlobal);
}

static bool is_blocking(const Capture *capture) {
  const Stream *origin = capture->streams.items[0];
  return origin->device == current_device() &&
         !(origin->flags & hipStreamNonBlocking);
}

static bool is_any(const Capture *capture) { return capture; }

hipError_t forbid_unsafe_call(void) {
  return invalidate_where(forbids_unsafe_calls,
                          hipErrorStreamCaptureUnsupported);
}

// HIP refuses a blocking copy or fill during any capture, on any thread.
hipError_t forbid_implicit_wait(void) {
  return invalidate_where(is_any, hipErrorStreamCaptureImplicit);
}

hipError_t forbid_captured_event(const Event *event) {
  Capture *capture = find_capture(event->capture_id);
  if (!capture)
    return hipSuccess;
  capture->is_invalidated = true;
  return fail(hipErrorCapturedEvent);
}

static void depend_on(Stream *stream, Node *const *nodes, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    bool is_new = true;
    FOR_EACH (known, stream->capture_dependencies) {
      is_new &= *known != nodes[i];
    }
    if (is_new)
      PUSH(stream->capture_dependencies, nodes[i]);
  }
}

static void join(Stream *stream, Capture *capture) {
  stream->capture = capture;
  PUSH(capture->streams, stream);
}

hipError_t capture_command(Stream *stream, Command command) {
  if (stream->capture->is_invalidated) {
    drop_command(&command);
    return fail(hipErrorStreamCaptureInvalidated);
  }
  Node *node;
  TRY(add_node(&node, stream->capture->graph,
               stream->capture_dependencies.items,
               stream->capture_dependencies.count, command));
  return hipStreamUpdateCaptureDependencies(stream, &node, 1,
                                            hipStreamSetCaptureDependencies);
}

hipError_t capture_event_record(Stream *stream, Event *event) {
  REQUIRE(!stream->capture->is_invalidated, hipErrorStreamCaptureInvalidated);
  event->capture_id = stream->capture->id;
  CLEAR(event->captured_nodes);
  FOR_EACH (node, stream->capture_dependencies) {
    PUSH(event->captured_nodes, *node);
  }
  return hipSuccess;
}

hipError_t capture_event_wait(Stream *stream, const Event *event) {
  Capture *capture = find_capture(event->capture_id);
  if (!capture) {
    REQUIRE(has_passed(event->point), hipErrorStreamCaptureIsolation);
    return hipSuccess;
  }
  REQUIRE(stream != stream->device->null_stream, hipErrorStreamCaptureImplicit);
  if (!stream->capture)
    join(stream, capture);
  REQUIRE(stream->capture == capture, hipErrorStreamCaptureMerge);
  depend_on(stream, event->captured_nodes.items, event->captured_nodes.count);
  return hipSuccess;
}

// Returns the graph, or destroys it if it is not wanted.
static Graph *end_capture(Capture *capture, bool is_wanted) {
  FOR_EACH (stream, capture->streams) {
    if ((*stream)->capture == capture) {
      (*stream)->capture = NULL;
      CLEAR((*stream)->capture_dependencies);
    }
  }
  FOR_EACH (other, captures) {
    if (*other == capture)
      *other = captures.items[--captures.count];
  }
  Graph *graph = capture->graph;
  if (!is_wanted && capture->owns_graph)
    destroy_graph(graph);
  CLEAR(capture->streams);
  free(capture);
  return is_wanted ? graph : NULL;
}

void abandon_capture(Stream *stream) {
  if (stream->capture && stream->capture->streams.items[0] == stream)
    end_capture(stream->capture, false);
  stream->capture = NULL;
  CLEAR(stream->capture_dependencies);
}

static hipError_t begin_capture(hipStream_t *stream, hipStreamCaptureMode mode,
                                Graph *graph) {
  static uint64_t last_id;
  TRY(resolve_stream(stream));
  REQUIRE(*stream != (*stream)->device->null_stream,
          hipErrorStreamCaptureUnsupported);
  VALID(mode <= hipStreamCaptureModeRelaxed);
  REQUIRE(!(*stream)->capture, hipErrorIllegalState);
  Capture *capture = allocate(sizeof *capture);
  *capture = (Capture){++last_id, graph ?: create_graph(), !graph, .mode = mode,
                       .thread = pthread_self()};
  PUSH(captures, capture);
  join(*stream, capture);
  return hipSuccess;
}

hipError_t hipStreamBeginCapture(hipStream_t stream,
                                 hipStreamCaptureMode mode) {
  API_CALL;
  return begin_capture(&stream, mode, NULL);
}

hipError_t hipStreamBeginCaptureToGraph(hipStream_t stream, hipGraph_t graph,
                                        Node *const *dependencies,
                                        const hipGraphEdgeData *edges,
                                        size_t count,
                                        hipStreamCaptureMode mode) {
  API_CALL;
  REQUIRE(!edges, hipErrorNotSupported);
  VALID(is_handle(graph, HANDLE_GRAPH) && (dependencies || !count));
  TRY(begin_capture(&stream, mode, graph));
  depend_on(stream, dependencies, count);
  return hipSuccess;
}

// Whether everything that the other streams did precedes the origin's end.
static bool is_joined(const Capture *capture) {
  const Nodes *nodes = &capture->graph->nodes;
  FOR_EACH (node, *nodes) {
    (*node)->mark = false;
  }
  FOR_EACH (node, *nodes) {
    FOR_EACH (dependency, (*node)->dependencies) {
      (*dependency)->mark = true;
    }
  }
  FOR_EACH (node, capture->streams.items[0]->capture_dependencies) {
    (*node)->mark = true;
  }
  FOR_EACH (stream, capture->streams) {
    FOR_EACH (node, (*stream)->capture_dependencies) {
      if ((*stream)->capture == capture && !(*node)->mark)
        return false;
    }
  }
  return true;
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t *graph) {
  API_CALL;
  VALID(graph);
  TRY(resolve_stream(&stream));
  Capture *capture = stream->capture;
  REQUIRE(capture, hipErrorIllegalState);
  REQUIRE(capture->streams.items[0] == stream, hipErrorStreamCaptureUnmatched);
  REQUIRE(capture->mode == hipStreamCaptureModeRelaxed ||
              pthread_equal(capture->thread, pthread_self()),
          hipErrorStreamCaptureWrongThread);
  hipError_t error = capture->is_invalidated ? hipErrorStreamCaptureInvalidated
                     : is_joined(capture)    ? hipSuccess
                                             : hipErrorStreamCaptureUnjoined;
  *graph = end_capture(capture, !error);
  TRY(error);
  return hipSuccess;
}

hipError_t hipStreamGetCaptureInfo_v2(hipStream_t stream,
                                      hipStreamCaptureStatus *status,
                                      unsigned long long *id, hipGraph_t *graph,
                                      Node *const **dependencies,
                                      size_t *count) {
  API_CALL;
  TRY(resolve_stream(&stream));
  if (stream == stream->device->null_stream)
    FOR_EACH (capture, captures) {
      REQUIRE(!is_blocking(*capture), hipErrorStreamCaptureImplicit);
    }
  const Capture *capture = stream->capture;
  if (!capture)
    ANSWER(status, hipStreamCaptureStatusNone);
  if (id)
    *id = capture->id;
  if (graph)
    *graph = capture->graph;
  if (dependencies)
    *dependencies = stream->capture_dependencies.items;
  if (count)
    *count = stream->capture_dependencies.count;
  ANSWER(status, capture->is_invalidated ? hipStreamCaptureStatusInvalidated
                                         : hipStreamCaptureStatusActive);
}

hipError_t hipStreamGetCaptureInfo(hipStream_t stream,
                                   hipStreamCaptureStatus *status,
                                   unsigned long long *id) {
  return hipStreamGetCaptureInfo_v2(stream, status, id, NULL, NULL, NULL);
}

hipError_t hipStreamIsCapturing(hipStream_t stream,
                                hipStreamCaptureStatus *status) {
  return hipStreamGetCaptureInfo(stream, status, NULL);
}

hipError_t hipStreamUpdateCaptureDependencies(hipStream_t stream, Node **nodes,
                                              size_t count, unsigned flags) {
  API_CALL;
  TRY(resolve_stream(&stream));
  REQUIRE(stream->capture, hipErrorIllegalState);
  VALID((nodes || !count) && flags <= hipStreamSetCaptureDependencies);
  for (size_t i = 0; i < count; ++i)
    VALID(is_handle(nodes[i], HANDLE_NODE));
  // `nodes` may be the array that hipStreamGetCaptureInfo_v2 gave out.
  Node **copy = (Node **)duplicate((void *)nodes, count * sizeof(Node *));
  if (flags == hipStreamSetCaptureDependencies)
    stream->capture_dependencies.count = 0;
  depend_on(stream, copy, count);
  free((void *)copy);
  return hipSuccess;
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *mode) {
  API_CALL;
  VALID(mode && *mode <= hipStreamCaptureModeRelaxed);
  hipStreamCaptureMode previous = thread_mode;
  thread_mode = *mode;
  ANSWER(mode, previous);
}
