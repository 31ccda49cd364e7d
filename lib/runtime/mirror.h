// Device memory with a copy on the host. The host changes its copy, and an
// upload sends the lines that changed.
#ifndef HIPSAN_RUNTIME_MIRROR_H
#define HIPSAN_RUNTIME_MIRROR_H

#include "runtime/support.h"

// Tables of cells are multiples of this, so none shares a line.
#define MIRROR_LINE_BYTES 128

// Running kernels follow links during an upload, so what a link points to
// must arrive before the link.
typedef enum { CHANGE_NONE, CHANGE_LINK, CHANGE_CONTENT } Change;

typedef struct Mirror Mirror;

// The functions that talk to the device need a scope and no state mutex.
Mirror *mirror_create(void);
void mirror_destroy(Mirror *mirror);
bool mirror_grow(Mirror *mirror);
bool mirror_upload(Mirror *mirror, void *stream);

// The others need the state mutex. Addresses are the device's.
// Returns a zeroed block, or 0 if the mirror must grow first.
uint64_t mirror_allocate(Mirror *mirror, uint32_t bytes);
void mirror_free(Mirror *mirror, uint64_t block, uint32_t bytes);
void *mirror_at(const Mirror *mirror, uint64_t address);
void mirror_write(Mirror *mirror, uint64_t address, const void *value,
                  uint32_t bytes, Change change);

#endif
