// A stream is a queue of commands and a thread that executes them. Streams are
// reused but never freed, so a Point stays valid.
#include "cpu/api/graph.h"

// Like a hardware queue, a full one holds up the host.
#define MAX_QUEUED 4096

typedef struct Queued {
  Command command;
  struct Queued *next;
} Queued;

static ARRAY(Stream *) streams;
_Thread_local bool is_stream_thread;

Command copy_command(const Command *command) {
  Command copy = *command;
  if (copy.kind == COMMAND_LAUNCH)
    copy.launch.grid.arguments =
        copy_arguments(copy.launch.kernel, copy.launch.grid.arguments);
  else if (copy.kind == COMMAND_RECORD || copy.kind == COMMAND_WAIT_EVENT)
    retain_event(copy.event);
  else if (copy.kind == COMMAND_GRAPH)
    copy.graph = clone_graph(copy.graph);
  else if (copy.kind == COMMAND_ALLOCATE)
    retain_graph_memory(copy.allocation.dptr);
  return copy;
}

void drop_command(Command *command) {
  if (command->kind == COMMAND_LAUNCH)
    free(command->launch.grid.arguments);
  else if (command->kind == COMMAND_RECORD ||
           command->kind == COMMAND_WAIT_EVENT)
    release_event(command->event);
  else if (command->kind == COMMAND_GRAPH)
    destroy_graph(command->graph);
  else if (command->kind == COMMAND_ALLOCATE)
    release_graph_memory(command->allocation.dptr);
  command->kind = COMMAND_NOTHING;
}

bool has_passed(Point point) {
  return !point.stream || point.stream->completed >= point.ticket;
}

void wait_for(Point point) {
  while (!has_passed(point)) {
    if (point.ticket < point.stream->awaited)
      point.stream->awaited = point.ticket;
    wait_on(&point.stream->progressed);
  }
}

static Point end_of(Stream *stream) {
  return (Point){stream, stream->submitted};
}

static void execute_launch(Device *device, Grid *grid) {
  grid->heap = device->heap =
      device->heap ?: allocate(DEVICE_HEAP_HEADER_BYTES);
  unlock_api();
  GridResult result = run_grid(grid);
  lock_api();
  if (result != GRID_FINISHED)
    set_fault(device, result == GRID_BAD_ADDRESS ? hipErrorIllegalAddress
                                                 : hipErrorLaunchFailure);
}

static void execute_unlocked(const Command *command) {
  unlock_api();
  if (command->kind == COMMAND_COPY)
    execute_copy(&command->copy);
  else if (command->kind == COMMAND_FILL)
    execute_fill(&command->fill);
  else
    command->host.fn(command->host.userData);
  lock_api();
}

static void execute(Stream *stream, Command *command) {
  switch (command->kind) {
  case COMMAND_LAUNCH:
    if (!stream->device->fault)
      execute_launch(stream->device, &command->launch.grid);
    break;
  case COMMAND_COPY:
  case COMMAND_FILL:
    if (!stream->device->fault)
      execute_unlocked(command);
    break;
  case COMMAND_HOST:
    execute_unlocked(command);
    break;
  case COMMAND_RECORD:
    if (command->event->point.stream == stream)
      command->event->nanoseconds = now_nanoseconds();
    break;
  case COMMAND_WAIT:
    wait_for(command->point);
    break;
  case COMMAND_FREE: {
    Allocation *allocation = find_allocation(command->freed);
    if (allocation && allocation->is_being_freed)
      destroy_allocation(allocation);
    break;
  }
  default:
    break;
  }
}

static void *serve_stream(void *argument) {
  Stream *stream = argument;
  is_stream_thread = true;
  lock_api();
  for (;;) {
    while (!stream->head)
      wait_on(&stream->has_work);
    Queued *queued = stream->head;
    execute(stream, &queued->command);
    stream->head = queued->next;
    drop_command(&queued->command);
    free(queued);
    if (++stream->completed >= stream->awaited) {
      stream->awaited = UINT64_MAX;
      pthread_cond_broadcast(&stream->progressed);
    }
  }
  return NULL;
}

static void append(Stream *stream, Command command) {
  Queued *queued = duplicate(&(Queued){command, NULL}, sizeof *queued);
  *(stream->head ? &stream->tail->next : &stream->head) = queued;
  stream->tail = queued;
  ++stream->submitted;
  if (!stream->has_thread)
    start_thread(serve_stream, stream);
  stream->has_thread = true;
  pthread_cond_signal(&stream->has_work);
}

// The null stream and a device's blocking streams take turns.
static bool must_wait_for(const Stream *stream, Stream *other) {
  const Stream *null_stream = stream->device->null_stream;
  return other != stream && other->device == stream->device &&
         !has_passed(end_of(other)) &&
         (stream == null_stream ? !(other->flags & hipStreamNonBlocking)
                                : other == null_stream &&
                                      !(stream->flags & hipStreamNonBlocking));
}

static void order_after_others(Stream *stream) {
  Stream *null_stream = stream->device->null_stream;
  if (stream == null_stream) {
    FOR_EACH (other, streams) {
      if (must_wait_for(stream, *other))
        append(stream, (Command){COMMAND_WAIT, .point = end_of(*other)});
    }
  } else if (null_stream && must_wait_for(stream, null_stream)) {
    append(stream, (Command){COMMAND_WAIT, .point = end_of(null_stream)});
  }
}

Point enqueue(Stream *stream, Command command) {
  order_after_others(stream);
  append(stream, command);
  if (command.kind == COMMAND_RECORD) {
    command.event->point = end_of(stream);
    command.event->capture_id = 0;
  }
  return end_of(stream);
}

void wait_for_room(Stream *stream) {
  if (stream->submitted - stream->completed > MAX_QUEUED)
    wait_for((Point){stream, stream->submitted - MAX_QUEUED / 2});
}

hipError_t submit(Stream *stream, Command command) {
  if (stream->capture)
    return capture_command(stream, command);
  enqueue(stream, command);
  wait_for_room(stream);
  return hipSuccess;
}

bool is_idle(const Stream *stream) {
  FOR_EACH (other, streams) {
    if (must_wait_for(stream, *other))
      return false;
  }
  return !stream->head;
}

hipError_t finish_stream(Stream *stream) {
  if (stream == stream->device->null_stream)
    order_after_others(stream);
  wait_for(end_of(stream));
  TRY(stream->device->fault);
  return hipSuccess;
}

// Work that other threads submit meanwhile is not waited for.
void finish_device(const Device *device) {
  ARRAY(Point) ends = {0};
  FOR_EACH (stream, streams) {
    if ((*stream)->device == device && (*stream)->head)
      PUSH(ends, end_of(*stream));
  }
  FOR_EACH (end, ends) {
    wait_for(*end);
  }
  CLEAR(ends);
}

Stream *open_stream(Device *device, unsigned flags) {
  Stream *stream = NULL;
  FOR_EACH (closed, streams) {
    if (!(*closed)->is_open && !(*closed)->head)
      stream = *closed;
  }
  if (!stream) {
    stream = allocate(sizeof *stream);
    stream->awaited = UINT64_MAX;
    pthread_cond_init(&stream->has_work, NULL);
    pthread_cond_init(&stream->progressed, NULL);
    PUSH(streams, stream);
  }
  stream->device = device;
  stream->flags = flags;
  stream->priority = 0;
  stream->compute_unit_mask = (1u << COMPUTE_UNITS) - 1;
  stream->is_open = true;
  stream->is_implicit = false;
  return add_handle(stream, HANDLE_STREAM);
}

void close_stream(Stream *stream) {
  abandon_capture(stream);
  remove_handle(stream);
  stream->is_open = false;
}

void close_streams(const Device *device) {
  FOR_EACH (stream, streams) {
    if ((*stream)->device == device && (*stream)->is_open &&
        !(*stream)->is_implicit)
      close_stream(*stream);
  }
}

void forget_stream_threads(void) {
  FOR_EACH (stream, streams) {
    (*stream)->has_thread = false;
    (*stream)->head = NULL;
    (*stream)->completed = (*stream)->submitted;
    pthread_cond_init(&(*stream)->has_work, NULL);
    pthread_cond_init(&(*stream)->progressed, NULL);
  }
}
