// Pointers that the program has copied into device memory. A launch passes
// their bounds along, which saves the kernel a look-up if it loads the same
// pointer. They may be stale: the kernel notices that, and is then right but
// slow.
#ifndef HIPSAN_RUNTIME_GUESSES_H
#define HIPSAN_RUNTIME_GUESSES_H

#include "runtime/launch.h"

// These need no lock. `from` may be any address.
void guesses_note_copy(uint64_t to, const void *from, uint64_t bytes);
void guesses_note_variable(const void *stub, uint64_t offset, const void *from,
                           uint64_t bytes);

// The rest needs the state mutex.

void guesses_forget(uint64_t first, uint64_t end);

// Stops the guessing for a kernel that the device has found it wrong for.
void guesses_review(Device *device);

// The live object that a guessed slot probably points to, if any. Sets the
// slot's pointer, given the slots before it, and `lacks_guess` if need be.
Object *guess_object(Launch *launch, uint32_t slot);

#endif
