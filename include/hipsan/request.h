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
  HIPSAN_SHAPE_HAS_LENGTH = 0x800, // `bytes` names the word that holds them
  HIPSAN_SHAPE_RELATIVE = 0x1000,  // the anchor is an offset from the base
  HIPSAN_SHAPE_GUESSED = 0x2000    // the inline test was on the host's guess
};

// What the compiler knows of an access. The module has one array of these.
typedef struct {
  int64_t delta; // from its anchor
  uint64_t bytes;
  uint32_t site;
  uint16_t shape;
  uint8_t anchor, bounds; // indices of the request's words
} HipsanAccessInfo;

// Words of 64 bits follow it.
typedef struct {
  uint64_t device, serial;

  // The cold path's own variables.
  uint64_t address, bytes;
  HipsanBounds bounds, found;
  uint32_t site, shape, fault, first, index, asked, verdicts;
} HipsanRequest;

#endif
