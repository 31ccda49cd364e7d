// Links one of the compiler's objects into the process. Loading LLVM's linker
// for this would take longer than a small program's whole cached run.
#include "cpu/engine/code.h"

#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>

#define PAGE_BYTES 4096

struct LoadedObject {
  const char *elf, *names;
  const Elf64_Shdr *sections;
  const Elf64_Sym *symbols;
  size_t section_count, symbol_count;
  uint64_t *offsets; // of each section in `memory`
  char *memory;
  size_t memory_bytes, code_bytes;
};

// Serves as both the PLT and the GOT entry of a symbol.
typedef struct {
  uint8_t jump[8];
  uint64_t address;
} Stub;

static uint16_t bfloat_bits(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  if (value != value)
    return bits >> 16 | 0x40;
  return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

// Debian 12's libgcc lacks these. The result travels in an SSE register.
static float bfloat_from_float(float value) {
  uint32_t bits = bfloat_bits(value);
  memcpy(&value, &bits, sizeof bits);
  return value;
}
static float bfloat_from_double(double value) {
  // Rounding to odd first keeps the second rounding correct.
  float narrow = (float)value;
  uint32_t bits;
  memcpy(&bits, &narrow, sizeof bits);
  if (narrow != value && value == value)
    bits = (bits - (__builtin_fabs(narrow) > __builtin_fabs(value))) | 1;
  memcpy(&narrow, &bits, sizeof bits);
  return bfloat_from_float(narrow);
}

void *find_in_libraries(const char *name) {
  static const char *const libraries[] = {"libm.so.6", "libgcc_s.so.1"};
  if (!strcmp(name, "__truncsfbf2"))
    return (void *)bfloat_from_float;
  if (!strcmp(name, "__truncdfbf2"))
    return (void *)bfloat_from_double;
  void *address = NULL;
  for (size_t i = 0; !address && i < COUNT_OF(libraries); ++i) {
    void *library = dlopen(libraries[i], RTLD_NOW);
    address = library ? dlsym(library, name) : NULL;
  }
  return address;
}

static char *address_of(const LoadedObject *object, const Elf64_Sym *symbol) {
  return object->memory + object->offsets[symbol->st_shndx] + symbol->st_value;
}

static bool is_defined(const Elf64_Sym *symbol) {
  return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx < SHN_LORESERVE;
}

void *find_symbol(const LoadedObject *object, const char *prefix,
                  const char *name, size_t *size) {
  size_t prefix_length = strlen(prefix);
  for (size_t i = 0; i < object->symbol_count; ++i) {
    const Elf64_Sym *symbol = &object->symbols[i];
    const char *candidate = object->names + symbol->st_name;
    if (!is_defined(symbol) || !starts_with(candidate, prefix) ||
        strcmp(candidate + prefix_length, name) != 0)
      continue;
    if (size)
      *size = symbol->st_size;
    return address_of(object, symbol);
  }
  return NULL;
}

// The stubs come first, then code, then, on pages of its own, data.
static void lay_out(LoadedObject *object) {
  size_t end = object->symbol_count * sizeof(Stub);
  for (int is_code = 1; is_code >= 0; --is_code) {
    for (size_t i = 0; i < object->section_count; ++i) {
      const Elf64_Shdr *section = &object->sections[i];
      if (!(section->sh_flags & SHF_ALLOC) ||
          !!(section->sh_flags & SHF_EXECINSTR) != is_code)
        continue;
      object->offsets[i] = align_up(end, section->sh_addralign ?: 1);
      end = object->offsets[i] + section->sh_size;
    }
    end = align_up(end, PAGE_BYTES);
    object->code_bytes = is_code ? end : object->code_bytes;
  }
  object->memory_bytes = end + PAGE_BYTES;
}

static bool resolve_symbols(LoadedObject *object, const LoadedObject *imports) {
  for (size_t i = 1; i < object->symbol_count; ++i) {
    const Elf64_Sym *symbol = &object->symbols[i];
    const char *name = object->names + symbol->st_name;
    void *address = is_defined(symbol) ? address_of(object, symbol) : NULL;
    if (symbol->st_shndx == SHN_UNDEF) {
      address = imports ? find_symbol(imports, "", name, NULL) : NULL;
      if (!address && ELF64_ST_BIND(symbol->st_info) != STB_WEAK &&
          !(address = find_in_libraries(name))) {
        notice("device code needs the undefined symbol %s", name);
        return false;
      }
    }
    ((Stub *)object->memory)[i] = (Stub){{0xff, 0x25, 2}, (uint64_t)address};
  }
  return true;
}

static bool relocate(const LoadedObject *object, char *section,
                     const Elf64_Rela *relocation) {
  const Stub *stub = (Stub *)object->memory + ELF64_R_SYM(relocation->r_info);
  char *place = section + relocation->r_offset;
  uint64_t target = stub->address;
  switch (ELF64_R_TYPE(relocation->r_info)) {
  case R_X86_64_64:
    target += relocation->r_addend;
    memcpy(place, &target, sizeof target);
    return true;
  case R_X86_64_PLT32:
    if (target - (uint64_t)object->memory >= object->memory_bytes)
      target = (uint64_t)stub;
    break;
  case R_X86_64_GOTPCREL:
  case R_X86_64_GOTPCRELX:
  case R_X86_64_REX_GOTPCRELX:
    target = (uint64_t)&stub->address;
    break;
  case R_X86_64_PC32:
    break;
  default:
    return false;
  }
  int64_t distance = (int64_t)(target + relocation->r_addend - (uint64_t)place);
  memcpy(place, &distance, sizeof(int32_t));
  return distance == (int32_t)distance;
}

static bool fill_sections(const LoadedObject *object) {
  for (size_t i = 0; i < object->section_count; ++i) {
    const Elf64_Shdr *section = &object->sections[i];
    if (section->sh_flags & SHF_ALLOC && section->sh_type != SHT_NOBITS)
      memcpy(object->memory + object->offsets[i],
             object->elf + section->sh_offset, section->sh_size);
  }
  for (size_t i = 0; i < object->section_count; ++i) {
    const Elf64_Shdr *section = &object->sections[i];
    if (section->sh_type != SHT_RELA ||
        !(object->sections[section->sh_info].sh_flags & SHF_ALLOC))
      continue;
    const Elf64_Rela *relocations =
        (const void *)(object->elf + section->sh_offset);
    for (size_t j = 0; j < section->sh_size / sizeof *relocations; ++j) {
      if (!relocate(object, object->memory + object->offsets[section->sh_info],
                    &relocations[j])) {
        notice("cannot apply a relocation of type %lu",
               ELF64_R_TYPE(relocations[j].r_info));
        return false;
      }
    }
  }
  return true;
}

LoadedObject *load_object(Bytes elf, const LoadedObject *imports) {
  if (!elf.size)
    return NULL;
  const Elf64_Ehdr *header = elf.data;
  LoadedObject *object = allocate(sizeof *object);
  object->elf = elf.data;
  object->sections = (const void *)(object->elf + header->e_shoff);
  object->section_count = header->e_shnum;
  object->offsets = allocate(header->e_shnum * sizeof *object->offsets);
  for (size_t i = 0; i < object->section_count; ++i) {
    const Elf64_Shdr *section = &object->sections[i];
    if (section->sh_type == SHT_SYMTAB) {
      object->symbols = (const void *)(object->elf + section->sh_offset);
      object->symbol_count = section->sh_size / sizeof(Elf64_Sym);
      object->names =
          object->elf + object->sections[section->sh_link].sh_offset;
    }
  }
  lay_out(object);
  object->memory = mmap(NULL, object->memory_bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (object->memory == MAP_FAILED)
    fatal("cannot map device code: %m");
  if (!resolve_symbols(object, imports) || !fill_sections(object)) {
    unload_object(object);
    return NULL;
  }
  if (mprotect(object->memory, object->code_bytes, PROT_READ | PROT_EXEC))
    fatal("cannot make device code executable: %m");
  return object;
}

void unload_object(LoadedObject *object) {
  if (!object)
    return;
  munmap(object->memory, object->memory_bytes);
  free((void *)object->elf);
  free(object->offsets);
  free(object);
}
