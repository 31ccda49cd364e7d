// Launches that span several devices.
#include "cpu/api/api.h"

static hipError_t make_part(const hipLaunchParams *part, bool is_cooperative,
                            hipStream_t *stream, Command *command) {
  *stream = part->stream;
  TRY(resolve_stream(stream));
  REQUIRE(!(*stream)->capture, hipErrorStreamCaptureUnsupported);
  return make_launch(&(LaunchRequest){part->func, part->gridDim, part->blockDim,
                                      part->sharedMem, part->args,
                                      .is_cooperative = is_cooperative},
                     (*stream)->device, command);
}

static uint64_t count_items(const Grid *grid) {
  return (uint64_t)grid->items[0] * grid->items[1] * grid->items[2];
}

// Every stream waits for all of them, before and after.
static void join_streams(hipStream_t *streams, int count) {
  Point ends[MAX_DEVICES];
  for (int i = 0; i < count; ++i)
    ends[i] = enqueue(streams[i], (Command){.kind = COMMAND_NOTHING});
  for (int i = 0; i < count; ++i)
    for (int j = 0; j < count; ++j)
      enqueue(streams[i], (Command){COMMAND_WAIT, .point = ends[j]});
}

static hipError_t launch_on_devices(const hipLaunchParams *parts, int count,
                                    bool is_cooperative) {
  API_CALL;
  VALID(parts && count > 0 && count <= (int)settings()->devices);
  Command commands[MAX_DEVICES];
  hipStream_t streams[MAX_DEVICES];
  GridSync sync = {.grid_count = count};
  for (int i = 0; i < count; ++i) {
    hipError_t error =
        make_part(&parts[i], is_cooperative, &streams[i], &commands[i]);
    while (error && i--)
      drop_command(&commands[i]);
    TRY(error);
    sync.all_items += count_items(&commands[i].launch.grid);
  }
  sync.multi_grid_counter = allocate(sizeof(uint64_t));
  join_streams(streams, count);
  for (int i = 0; i < count; ++i, ++sync.grid_index) {
    commands[i].launch.grid.sync = sync;
    sync.earlier_items += count_items(&commands[i].launch.grid);
    enqueue(streams[i], commands[i]);
  }
  join_streams(streams, count);
  return hipLaunchHostFunc(streams[0], free, sync.multi_grid_counter);
}

hipError_t hipLaunchCooperativeKernelMultiDevice(hipLaunchParams *parts,
                                                 int count, unsigned flags) {
  (void)flags; // they only permit less waiting
  return launch_on_devices(parts, count, true);
}

hipError_t hipExtLaunchMultiKernelMultiDevice(hipLaunchParams *parts, int count,
                                              unsigned flags) {
  (void)flags;
  return launch_on_devices(parts, count, false);
}

hipError_t
hipModuleLaunchCooperativeKernelMultiDevice(hipFunctionLaunchParams *parts,
                                            unsigned count, unsigned flags) {
  VALID(parts && count <= MAX_DEVICES);
  hipLaunchParams converted[MAX_DEVICES];
  for (unsigned i = 0; i < count; ++i) {
    const hipFunctionLaunchParams *p = &parts[i];
    converted[i] = (hipLaunchParams){p->function,
                                     {p->gridDimX, p->gridDimY, p->gridDimZ},
                                     {p->blockDimX, p->blockDimY, p->blockDimZ},
                                     p->kernelParams,
                                     p->sharedMemBytes,
                                     p->hStream};
  }
  return hipLaunchCooperativeKernelMultiDevice(converted, (int)count, flags);
}
