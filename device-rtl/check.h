// The cold path: the whole verdict on accesses that the inline test refused.
#ifndef HIPSAN_DEVICE_CHECK_H
#define HIPSAN_DEVICE_CHECK_H

#include "record.h"
#include "shadow.h"

// The pass defines it.
extern const HipsanAccessInfo GLOBAL __hipsan_accesses[];

INLINE const HipsanAccessInfo GLOBAL *current_info(Request *request) {
  return __hipsan_accesses + (request->first + request->index);
}

INLINE uint64_t word(Request *request, unsigned index) {
  return ((volatile uint64_t PRIVATE *)(request + 1))[index];
}

INLINE uint64_t given_base(Request *request) {
  return word(request, current_info(request)->bounds);
}

INLINE void read_access(Request *request) {
  request->site = current_info(request)->site;
  request->shape = current_info(request)->shape;
  request->bounds.base = given_base(request);
  request->bounds.extent = word(request, current_info(request)->bounds + 1);
  request->address = word(request, current_info(request)->anchor) +
                     current_info(request)->delta;
  if (request->shape & HIPSAN_SHAPE_RELATIVE)
    request->address += request->bounds.base;
  request->bytes = current_info(request)->bytes;
  if (request->shape & HIPSAN_SHAPE_HAS_LENGTH)
    request->bytes = word(request, request->bytes);
}

INLINE bool is_inside(Request *request, volatile HipsanBounds PRIVATE *bounds) {
  return holds(READ_BOUNDS(*bounds), request->address, request->bytes);
}

INLINE void resolve(Request *request) {
  // The second round is for a pointer just past its object's end.
#pragma nounroll
  for (unsigned back = 0; back < 2; ++back) {
    find_object(request, given_base(request) - back);
    bool live =
        holds(READ_BOUNDS(request->found), given_base(request) - back, 1);
    if (live || !back)
      write_bounds(&request->bounds, READ_BOUNDS(request->found));
    if (live || request->found.extent & HIPSAN_FREED)
      break;
  }
  if (request->bounds.base == given_base(request))
    request->bounds.extent |= HIPSAN_FIRM | HIPSAN_ON_BORDER;
}

INLINE bool is_firm(Request *request) {
  uint64_t extent = request->bounds.extent;
  if (extent & HIPSAN_ON_BORDER &&
      hipsan_extent_origin(extent) == HIPSAN_ORIGIN_SHADOW &&
      device_of(request)->flags & HIPSAN_BASE_IS_NOT_FIRM)
    return false;
  return extent & HIPSAN_FIRM;
}

// For an access outside its bounds: if it may reach another object instead,
// gives it that one's.
INLINE void reconsider(Request *request) {
  if (hipsan_extent_origin(request->bounds.extent) != HIPSAN_ORIGIN_UNCHECKED) {
    if (is_firm(request) && !(request->bounds.extent & HIPSAN_ON_BORDER))
      return;
    find_object(request, request->address);
    if (is_inside(request, &request->found)) {
      if (!is_firm(request) ||
          request->found.base + hipsan_extent_size(request->found.extent) ==
              request->bounds.base)
        write_bounds(&request->bounds, READ_BOUNDS(request->found));
      return;
    }
    if (request->bounds.base || request->found.base ||
        !tolerate_unknown(device_of(request), request->address))
      return;
  }
  write_bounds(&request->bounds, anywhere_near(request->address));
}

// Where a variable lies is the compiler's choice, so only offsets count.
INLINE uint32_t low_address_bits(Request *request) {
  bool is_variable =
      hipsan_extent_origin(request->bounds.extent) == HIPSAN_ORIGIN_VARIABLE;
  return (uint32_t)request->address -
         (is_variable ? (uint32_t)request->bounds.base : 0);
}

// Returns whether the access is to be carried out.
INLINE bool judge(Request *request) {
  if (!request->bytes)
    return true;
  if (hipsan_extent_origin(request->bounds.extent) == HIPSAN_ORIGIN_UNRESOLVED)
    resolve(request);
  if (!is_inside(request, &request->bounds))
    reconsider(request);

  if (!is_inside(request, &request->bounds)) {
    if (request->shape & HIPSAN_SHAPE_GUARDED)
      return false;
    request->fault = HIPSAN_FAULT_BOUNDS;
  } else if (low_address_bits(request) & request->shape &
                 HIPSAN_SHAPE_ALIGNMENT_MASK &&
             !(device_of(request)->flags & HIPSAN_ALLOW_MISALIGNED)) {
    request->fault = HIPSAN_FAULT_MISALIGNED;
  } else if (request->shape & HIPSAN_SHAPE_WIDENED &&
             !holds(READ_BOUNDS(request->bounds),
                    request->address - (low_address_bits(request) & 3), 4) &&
             !(device_of(request)->flags & HIPSAN_ALLOW_WIDENED_ATOMICS)) {
    request->fault = HIPSAN_FAULT_WIDENED_ATOMIC;
  } else {
    return true;
  }
  record_error(request);
  if (request->fault == HIPSAN_FAULT_MISALIGNED)
    return PERFORMS_MISALIGNED && !(request->shape & HIPSAN_SHAPE_ATOMIC);
  return request->fault == HIPSAN_FAULT_WIDENED_ATOMIC;
}

// Of the accesses from `first` on with a bit in `asked`, returns those to be
// carried out.
COLD uint32_t __hipsan_check(Request *request, uint32_t first, uint32_t asked) {
  request->first = first;
  request->asked = asked;
  request->verdicts = 0;
#pragma nounroll
  do {
    request->index = __builtin_ctz(request->asked);
    read_access(request);
    if (request->shape & HIPSAN_SHAPE_GUESSED)
      note_wrong_guess(request);
    if (judge(request))
      request->verdicts |= 1u << request->index;
    request->asked &= request->asked - 1;
  } while (request->asked);
  return request->verdicts;
}

#endif
