// The device library, which is embedded in the plugin.
#ifndef HIPSAN_INSTRUMENT_LIBRARY_H
#define HIPSAN_INSTRUMENT_LIBRARY_H

#include "ir.h"

#define LIBRARY_CHECK "__hipsan_check"
#define LIBRARY_ACCESSES "__hipsan_accesses"
#define LIBRARY_LOOK_UP "__hipsan_look_up"
#define LIBRARY_MALLOC "__hipsan_malloc"
#define LIBRARY_FREE "__hipsan_free"

// Declared by the public header; the pass gives it its meaning.
#define NARROW_FUNCTION "__hipsan_narrow"

// Links the library in, compiled for the same chip as `kernel`. Returns its
// functions, to be handed to `remove_unused_functions` later.
Value *link_library(LLVMModuleRef module, Value kernel);
void remove_unused_functions(Value *functions);

// Keeps the optimizer from inlining or changing the vendor's malloc and free.
void pin_heap_functions(LLVMModuleRef module);

#endif
