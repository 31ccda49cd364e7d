// Source places: keeps them through the optimizer, and prints them.
#ifndef HIPSAN_INSTRUMENT_PLACES_H
#define HIPSAN_INSTRUMENT_PLACES_H

#include "access.h"

// Other places that were merged into an access: pairs of a line and a column.
#define TAG_ALTERNATIVES "hipsan.alternatives"

typedef struct {
  LLVMMetadataRef location;
  HipsanAccess kind;
  uint64_t bytes;
} EarlyPlace;

// From a lexical scope to the accesses in it and in the scopes below.
typedef struct {
  LLVMMetadataRef key;
  EarlyPlace *value;
} EarlyPlaces;

void remember_places(EarlyPlaces **places, Value function);
// Gives a line again to accesses that lost theirs by being merged or moved.
void restore_places(EarlyPlaces **places, Value function);
void free_places(EarlyPlaces **places);

// A NUL-terminated array for the caller to free. `file` may be NULL.
char *file_path(LLVMMetadataRef file);
char *location_path(LLVMMetadataRef location);

// Prints a warning in the compiler's form. It does not go through the
// compiler, whose -Werror must not fail a build that works without hipsan.
__attribute__((format(printf, 3, 4))) void warn_at(LLVMModuleRef module,
                                                   LLVMMetadataRef location,
                                                   const char *format, ...);

#endif
