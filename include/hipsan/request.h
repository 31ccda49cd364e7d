// How checked code hands a batch of accesses to the device library's cold path.
// All of it goes through private memory: a register that is live across the
// call, or used in it, is one that the whole kernel has to reserve.
#ifndef HIPSAN_REQUEST_H
#define HIPSAN_REQUEST_H

#include "abi.h"

enum {
  HIPSAN_SHAPE_ALIGNMENT_MASK = 0xff, // the alignment needed, less one
  HIPSAN_SHAPE_ATOMIC = 0x100,
  HIPSAN_SHAPE_WIDENED = 0x200, // the hardware accesses the whole 32-bit word
  HIPSAN_SHAPE_GUARDED = 0x400, // an early guard reports its overflows
  HIPSAN_SHAPE_HAS_LENGTH = 0x800, // its anchor's `length` replaces `bytes`
  HIPSAN_SHAPE_LAST = 0x1000       // of its batch
};

// What the compiler knows of an access, in a constant array for each batch.
typedef struct {
  int64_t delta; // from its anchor
  uint64_t bytes;
  uint32_t site;
  uint16_t shape;
  uint16_t anchor;
} HipsanAccessInfo;

typedef struct {
  uint64_t address;
  HipsanBounds bounds;
  uint64_t length;
} HipsanAnchor;

// The batch's anchors follow it.
typedef struct {
  uint64_t device, serial;
  uint64_t accesses; // the HipsanAccessInfo array

  // The cold path's own variables.
  uint64_t address, bytes;
  HipsanBounds bounds, found;
  uint32_t site, shape, fault, index, verdicts;
} HipsanRequest;

#endif
