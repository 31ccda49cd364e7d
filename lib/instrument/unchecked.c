#include "unchecked.h"

#include "places.h"

void note_unchecked(UncheckedPlaces *places, Value instruction) {
  LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
  // Each copy has its own scopes, so the line and column stand for the place.
  uintptr_t place =
      location ? (uintptr_t)LLVMDILocationGetLine(location) << 16 |
                     LLVMDILocationGetColumn(location)
               : (uintptr_t)LLVMGetOperand(instruction,
                                           LLVMGetNumOperands(instruction) - 1);
  if (!places->all)
    places->first = location;
  set_insert(&places->all, (void *)place);
}

static void tell(LLVMModuleRef module, UncheckedPlaces *places, const char *one,
                 const char *several, const char *rest) {
  ptrdiff_t count = hmlen(places->all);
  if (count)
    warn_at(module, places->first, "%td %s %s%s", count,
            count > 1 ? several : one, rest,
            count > 1 ? "; this is the first" : "");
  hmfree(places->all);
}

void tell_unchecked(Instrumenter *instrumenter) {
  tell(
      instrumenter->module, &instrumenter->unchecked_accesses, "memory access",
      "memory accesses",
      "in inline assembly, intrinsics or external functions cannot be checked");
  tell(instrumenter->module, &instrumenter->unchecked_pointers, "pointer",
       "pointers",
       "to shared or private memory may go unchecked once read back from "
       "memory");
}
