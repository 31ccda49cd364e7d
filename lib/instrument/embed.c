#include "embed.h"

#include "hipsan/table.h"

#include <llvm-c/BitWriter.h>
#include <string.h>

static void append(char **text, const char *more) {
  append_text(text, more, strlen(more));
}

// Assembly, because a global's section would be loaded onto the GPU.
void embed_bitcode(LLVMModuleRef module) {
  LLVMMemoryBufferRef buffer = LLVMWriteBitcodeToMemoryBuffer(module);
  const unsigned char *bytes = (const void *)LLVMGetBufferStart(buffer);
  char *text = NULL;
  append(&text, ".pushsection " HIPSAN_BITCODE_SECTION ",\"\",@progbits\n"
                ".p2align 3\n.ascii \"");
  for (size_t i = 0, size = LLVMGetBufferSize(buffer); i < size; ++i) {
    char *escape = arraddnptr(text, 4);
    escape[0] = '\\';
    for (int digit = 0; digit < 3; ++digit)
      escape[3 - digit] = (char)('0' + (bytes[i] >> 3 * digit & 7));
  }
  append(&text, "\"\n.popsection\n");
  LLVMAppendModuleInlineAsm(module, text, arrlenu(text));
  arrfree(text);
  LLVMDisposeMemoryBuffer(buffer);
}
