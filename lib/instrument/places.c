#include "places.h"

#include "pointers.h"

#include <stdarg.h>
#include <stdio.h>

enum { MOST_CANDIDATES = 8, NEIGHBOR_DEPTH = 4 };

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
      arrput(list, ((EarlyPlace){location, access->kind, access->bytes}));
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

// The accesses of this kind in the instruction's scope, as inlined here.
static EarlyPlace *early_places_near(EarlyPlaces **places, const MemoryOp *op) {
  LLVMMetadataRef own = LLVMInstructionGetDebugLoc(op->instruction);
  EarlyPlace *all = own ? hmget(*places, LLVMDILocationGetScope(own)) : NULL,
             *near = NULL;
  FOR_EACH(place, all) {
    if (place->kind != op->accesses[op->count - 1].kind)
      continue;
    arrput(near, *place);
    arrlast(near).location = inlined_at(op->instruction, place->location,
                                        LLVMDILocationGetInlinedAt(own));
  }
  return near;
}

// Neighbors that became one vector or memset keep only the first one's line.
static bool was_widened(EarlyPlaces **places, const MemoryOp *op) {
  Value value = LLVMIsAStoreInst(op->instruction)
                    ? LLVMGetOperand(op->instruction, 0)
                    : op->instruction;
  if (LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMVectorTypeKind &&
      !LLVMIsAMemSetInst(op->instruction))
    return false;
  EarlyPlace *near = early_places_near(places, op);
  bool widened = false;
  FOR_EACH(place, near)
    widened |= place->location == LLVMInstructionGetDebugLoc(op->instruction) &&
               place->bytes < op->accesses[op->count - 1].bytes;
  arrfree(near);
  return widened;
}

// A merged access has the scope that its parts shared. They are among the
// accesses of that scope that no longer exist.
static bool restore_merged(EarlyPlaces **places, PointerSet **surviving,
                           const MemoryOp *op) {
  Value instruction = op->instruction;
  LLVMMetadataRef first = LLVMInstructionGetDebugLoc(instruction),
                  others[2 * MOST_CANDIDATES];
  EarlyPlace *near = early_places_near(places, op);
  size_t count = 0;
  unsigned last_line = 0;
  FOR_EACH(place, near) {
    unsigned line = LLVMDILocationGetLine(place->location);
    if (hmgeti(*surviving, place->location) >= 0 || line == last_line)
      continue;
    last_line = line;
    if (!has_line(first)) {
      first = place->location;
    } else if (line != LLVMDILocationGetLine(first) &&
               count < COUNT_OF(others)) {
      others[count++] = number_field(instruction, line);
      others[count++] =
          number_field(instruction, LLVMDILocationGetColumn(place->location));
    }
  }
  arrfree(near);
  LLVMInstructionSetDebugLoc(instruction, first);
  if (count)
    set_tag(instruction, TAG_ALTERNATIVES,
            make_node(instruction, others, count));
  return has_line(first);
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
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
    set_insert(&surviving, location);
    if (!has_line(location) || was_widened(places, &op))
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
