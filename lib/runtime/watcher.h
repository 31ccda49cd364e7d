// Reports from kernels that never reach a synchronizing call: a thread watches
// the error buffers, and a signal handler empties them when the process aborts.
#ifndef HIPSAN_RUNTIME_WATCHER_H
#define HIPSAN_RUNTIME_WATCHER_H

#include "runtime/device.h"

// Call before checked code is launched.
void watcher_note_launch(Device *device, bool reads_shadow);
bool watcher_is_running(void);
// After a fork, which the thread does not survive.
void watcher_abandon(void);

#endif
