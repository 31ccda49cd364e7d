#include "places.h"

#include "pointers.h"

#include <stdarg.h>
#include <stdio.h>

enum { MOST_CANDIDATES = 4, NEIGHBOR_DEPTH = 4 };

static bool has_line(LLVMMetadataRef location) {
  return location && LLVMDILocationGetLine(location);
}

void remember_places(EarlyPlaces **places, Value function) {
  FOR_EACH_INSTRUCTION(instruction, function) {
    MemoryOp op;
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
    if (!has_line(location) || classify(instruction, &op) != OP_CHECKABLE)
      continue;
    const Access *access = &op.accesses[op.count - 1];
    if (LLVMIsAAllocaInst(nearest_root(access->pointer)))
      continue;
    for (LLVMMetadataRef scope = LLVMDILocationGetScope(location); scope;
         scope = bridge_scope_parent(scope)) {
      EarlyPlace *list = hmget(*places, scope);
      arrput(list, ((EarlyPlace){location, access->kind}));
      hmput(*places, scope, list);
    }
  }
}

void free_places(EarlyPlaces **places) {
  for (ptrdiff_t i = 0; i < hmlen(*places); ++i)
    arrfree((*places)[i].value);
  hmfree(*places);
}

static LLVMMetadataRef inlined_at(Value context, LLVMMetadataRef location,
                                  LLVMMetadataRef call) {
  return LLVMDIBuilderCreateDebugLocation(
      context_of(context), LLVMDILocationGetLine(location),
      LLVMDILocationGetColumn(location), LLVMDILocationGetScope(location),
      call);
}

// A merged access has the scope that its parts shared. They are among the
// accesses of that scope that no longer exist.
static bool restore_merged(EarlyPlaces **places, PointerSet **surviving,
                           const MemoryOp *op) {
  Value instruction = op->instruction;
  LLVMMetadataRef merged = LLVMInstructionGetDebugLoc(instruction);
  if (!merged)
    return false;
  LLVMMetadataRef first = NULL, others[2 * MOST_CANDIDATES];
  size_t count = 0;
  EarlyPlace *candidates = hmget(*places, LLVMDILocationGetScope(merged));
  FOR_EACH(place, candidates) {
    LLVMMetadataRef location = inlined_at(instruction, place->location,
                                          LLVMDILocationGetInlinedAt(merged));
    if (place->kind != op->accesses[op->count - 1].kind ||
        hmgeti(*surviving, location) >= 0)
      continue;
    if (!first) {
      first = location;
    } else if (count == COUNT_OF(others)) {
      return false;
    } else if (LLVMDILocationGetLine(location) !=
               LLVMDILocationGetLine(first)) {
      others[count++] =
          number_field(instruction, LLVMDILocationGetLine(location));
      others[count++] =
          number_field(instruction, LLVMDILocationGetColumn(location));
    }
  }
  if (!first)
    return false;
  LLVMInstructionSetDebugLoc(instruction, first);
  if (count)
    set_tag(instruction, TAG_ALTERNATIVES,
            make_node(instruction, others, count));
  return true;
}

// A hoisted load belongs to the line that uses it, a sunk store to the line
// that computed its value.
static LLVMMetadataRef neighbor_place(Value value, bool users, int depth) {
  if (!LLVMIsAInstruction(value))
    return NULL;
  LLVMMetadataRef found = LLVMInstructionGetDebugLoc(value);
  if (has_line(found) && !LLVMIsAPHINode(value))
    return found;
  found = NULL;
  if (depth == NEIGHBOR_DEPTH)
    return NULL;
  if (users) {
    for (LLVMUseRef use = LLVMGetFirstUse(value); use && !found;
         use = LLVMGetNextUse(use))
      found = neighbor_place(LLVMGetUser(use), users, depth + 1);
  } else {
    for (int i = 0; i < LLVMGetNumOperands(value) && !found; ++i)
      found = neighbor_place(LLVMGetOperand(value, i), users, depth + 1);
  }
  return found;
}

void restore_places(EarlyPlaces **places, Value function) {
  if (!LLVMGetSubprogram(function))
    return;
  PointerSet *surviving = NULL;
  MemoryOp *lost = NULL;
  FOR_EACH_INSTRUCTION(instruction, function) {
    MemoryOp op;
    if (classify(instruction, &op) != OP_CHECKABLE)
      continue;
    if (has_line(LLVMInstructionGetDebugLoc(instruction)))
      set_insert(&surviving, LLVMInstructionGetDebugLoc(instruction));
    else
      arrput(lost, op);
  }
  FOR_EACH(op, lost) {
    if (restore_merged(places, &surviving, op))
      continue;
    bool is_load = LLVMIsALoadInst(op->instruction);
    LLVMMetadataRef place = neighbor_place(op->instruction, is_load, 0);
    if (!place)
      place = neighbor_place(op->instruction, !is_load, 0);
    if (place)
      LLVMInstructionSetDebugLoc(op->instruction, place);
  }
  hmfree(surviving);
  arrfree(lost);
}

char *file_path(LLVMMetadataRef file) {
  char *path = NULL;
  unsigned name_length = 0, directory_length = 0;
  const char *name = file ? LLVMDIFileGetFilename(file, &name_length) : "";
  if (name_length && *name != '/') {
    const char *directory = LLVMDIFileGetDirectory(file, &directory_length);
    append_text(&path, directory, directory_length);
    append_text(&path, "/", directory_length && arrlast(path) != '/');
  }
  append_text(&path, name, name_length);
  arrput(path, 0);
  return path;
}

char *location_path(LLVMMetadataRef location) {
  return file_path(LLVMDIScopeGetFile(LLVMDILocationGetScope(location)));
}

void warn_at(LLVMModuleRef module, LLVMMetadataRef location, const char *format,
             ...) {
  if (has_line(location)) {
    char *path = location_path(location);
    fprintf(stderr, "%s:%u:%u", path, LLVMDILocationGetLine(location),
            LLVMDILocationGetColumn(location));
    arrfree(path);
  } else {
    size_t length;
    fputs(LLVMGetSourceFileName(module, &length), stderr);
  }
  fputs(": warning: ", stderr);
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputs(" [hipsan]\n", stderr);
}
