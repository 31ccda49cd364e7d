// The host's end of ROCm's hostcall protocol, which carries device printf and
// the device heap's requests for memory. Each worker has its own buffer.
#include "cpu/engine/worker.h"

#define PACKETS 64 // a wave holds one at a time

enum { SERVICE_PRINTF = 2, SERVICE_DEVICE_MEMORY = 3 };
enum { MESSAGE_BEGINS = 1, MESSAGE_ENDS = 2 };

typedef struct {
  uint64_t next, active_lanes;
  uint32_t service, is_pending;
} Header;

typedef struct {
  uint64_t lanes[MAX_WAVE_LANES][8];
} Payload;

// The device interrupts the host only for a signal that has a mailbox.
typedef struct __attribute__((aligned(64))) {
  uint64_t kind, value, *mailbox;
  uint32_t event;
} Signal;

typedef struct {
  ARRAY(uint64_t) words;
} Message;

// The stacks hold tagged packet indices, where 0 is the end.
typedef struct Hostcalls {
  Header *headers;
  Payload *payloads;
  Signal *doorbell;
  uint64_t free_stack, ready_stack, index_mask;
  uint64_t mailbox;
} Hostcalls;

Hostcalls *create_hostcalls(void) {
  Hostcalls *calls = allocate(sizeof *calls);
  Signal *doorbell = aligned_alloc(_Alignof(Signal), sizeof(Signal));
  *doorbell = (Signal){.mailbox = &calls->mailbox};
  *calls = (Hostcalls){.headers = allocate(PACKETS * sizeof(Header)),
                       .payloads = allocate(PACKETS * sizeof(Payload)),
                       .doorbell = doorbell,
                       .index_mask = PACKETS - 1};
  for (uint64_t i = 0; i < PACKETS; ++i) {
    calls->headers[i].next = calls->free_stack;
    calls->free_stack = PACKETS + i;
  }
  return calls;
}

// A message comes in pieces. The first word of each has flags, the number of
// words that follow and an id of the host's choosing, here an address.
static void serve_printf(uint64_t *payload) {
  uint64_t descriptor = payload[0];
  Message *message = descriptor & MESSAGE_BEGINS ? allocate(sizeof *message)
                                                 : (Message *)(descriptor >> 8);
  for (uint64_t i = 1; i <= (descriptor >> 5 & 7); ++i)
    PUSH(message->words, payload[i]);
  payload[0] = (uint64_t)message << 8;
  if (descriptor & MESSAGE_ENDS) {
    payload[0] = print_message(message->words.items, message->words.count);
    CLEAR(message->words);
    free(message);
  }
}

static void serve(Worker *worker, uint32_t service, uint64_t *payload) {
  if (service == SERVICE_PRINTF)
    serve_printf(payload);
  else if (service != SERVICE_DEVICE_MEMORY)
    fail_run(worker, GRID_FAILED, "asked for the unsupported host service %u",
             service);
  else if (payload[0])
    free_slab((void *)payload[0]);
  else
    payload[0] = (uint64_t)allocate_slab(worker->run->grid->device, payload[1]);
}

void serve_hostcalls(Worker *worker) {
  Hostcalls *calls = worker->hostcalls;
  while (calls->ready_stack) {
    uint64_t index = calls->ready_stack & calls->index_mask;
    Header *header = &calls->headers[index];
    calls->ready_stack = header->next;
    for (uint64_t rest = header->active_lanes; rest; rest &= rest - 1)
      serve(worker, header->service,
            calls->payloads[index].lanes[__builtin_ctzll(rest)]);
    header->is_pending = 0;
  }
}
