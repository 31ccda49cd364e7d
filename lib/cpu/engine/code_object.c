// Offload bundles and AMD code objects.
#include "cpu/engine/code.h"
#include "hipsan/table.h"

#include <gelf.h>
#include <stdio.h>
#include <xxhash.h>
#include <zstd.h>

static const char bundle_magic[] = "__CLANG_OFFLOAD_BUNDLE__";
static const char amd_triple[] = "amdgcn-amd-amdhsa-";

// Moves `rest` past `size` bytes and returns them, or null if it is too short.
static const void *take(Bytes *rest, size_t size) {
  if (!rest->data || rest->size < size) {
    rest->data = NULL;
    return NULL;
  }
  const char *start = rest->data;
  *rest = (Bytes){start + size, rest->size - size};
  return start;
}

static uint64_t take_number(Bytes *rest, size_t size) {
  uint64_t number = 0;
  const void *start = take(rest, size);
  if (start)
    memcpy(&number, start, size);
  return number;
}

static bool has_magic(Bytes image, const char *magic) {
  return image.size >= strlen(magic) && starts_with(image.data, magic);
}

static Bytes decompress(Bytes image) {
  take(&image, 4);
  uint64_t version = take_number(&image, 2);
  size_t width = version >= 3 ? 8 : 4;
  take(&image, version >= 2 ? 2 + width : 2); // the method and the total size
  size_t size = take_number(&image, width);
  if (!take(&image, 8)) // a hash
    return (Bytes){0};
  size_t frame = ZSTD_findFrameCompressedSize(image.data, image.size);
  void *bundle = ZSTD_isError(frame) ? NULL : malloc(size);
  if (bundle && ZSTD_decompress(bundle, size, image.data, frame) == size)
    return (Bytes){bundle, size};
  free(bundle);
  return (Bytes){0};
}

// An id is like hipv4-amdgcn-amd-amdhsa--gfx942:xnack-.
static bool parse_arch(Bytes id, CodeObject *object) {
  char *text = format("%.*s", (int)id.size, (const char *)id.data);
  const char *arch = strstr(text, amd_triple) ? strstr(text, "gfx") : NULL;
  if (arch)
    snprintf(object->arch, sizeof object->arch, "%.*s", (int)strcspn(arch, ":"),
             arch);
  free(text);
  return arch;
}

static ImageStatus unbundle(Bytes *image, const char *arch,
                            CodeObject *object) {
  Bytes rest = *image;
  take(&rest, strlen(bundle_magic));
  for (uint64_t count = take_number(&rest, 8); count; --count) {
    uint64_t offset = take_number(&rest, 8), size = take_number(&rest, 8);
    Bytes id = {.size = take_number(&rest, 8)};
    if (!(id.data = take(&rest, id.size)))
      return IMAGE_DAMAGED;
    if (!parse_arch(id, object) ||
        (arch && strcasecmp(arch, object->arch) != 0))
      continue;
    take(image, offset);
    *image = (Bytes){take(image, size), size};
    return image->data ? IMAGE_OK : IMAGE_DAMAGED;
  }
  return rest.data ? IMAGE_LACKS_ARCH : IMAGE_DAMAGED;
}

static Elf_Scn *find_section(Elf *elf, const char *name) {
  size_t names;
  GElf_Shdr header;
  if (elf_getshdrstrndx(elf, &names))
    return NULL;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
    if (gelf_getshdr(section, &header) &&
        !strcmp(elf_strptr(elf, names, header.sh_name) ?: "", name))
      return section;
  return NULL;
}

// Copies the code object, because the caller of hipModuleLoadData may free it.
static ImageStatus open_elf(Bytes image, CodeObject *object) {
  Elf64_Ehdr header;
  if (image.size < sizeof header || !has_magic(image, ELFMAG))
    return IMAGE_DAMAGED;
  memcpy(&header, image.data, sizeof header);
  if (image.size == SIZE_MAX) // the linker puts the section headers last
    image.size = header.e_shoff + (size_t)header.e_shnum * header.e_shentsize;
  if (header.e_machine != EM_AMDGPU)
    return IMAGE_DAMAGED;
  elf_version(EV_CURRENT);
  object->storage = duplicate(image.data, image.size);
  object->elf = elf_memory(object->storage, image.size);
  if (!find_section(object->elf, ".dynsym"))
    return IMAGE_DAMAGED;
  Elf_Data *bitcode =
      elf_getdata(find_section(object->elf, HIPSAN_BITCODE_SECTION), NULL);
  if (!bitcode || !bitcode->d_buf)
    return IMAGE_LACKS_BITCODE;
  object->bitcode = (Bytes){bitcode->d_buf, bitcode->d_size};
  XXH128_hash_t hash = XXH3_128bits(bitcode->d_buf, bitcode->d_size);
  memcpy(object->hash, &hash, sizeof hash);
  return IMAGE_OK;
}

ImageStatus open_code_object(Bytes image, const char *arch,
                             CodeObject *object) {
  *object = (CodeObject){0};
  Bytes decompressed = {0};
  if (has_magic(image, "CCOB"))
    image = decompressed = decompress(image);
  ImageStatus status = IMAGE_OK;
  if (has_magic(image, bundle_magic))
    status = unbundle(&image, arch, object);
  if (status == IMAGE_OK)
    status = open_elf(image, object);
  free((void *)decompressed.data);
  if (status != IMAGE_OK)
    close_code_object(object);
  return status;
}

void close_code_object(CodeObject *object) {
  elf_end(object->elf);
  free(object->storage);
  *object = (CodeObject){0};
}

static KernelResources read_descriptor(Elf *elf, const GElf_Sym *symbol) {
  enum { PROPERTIES_OFFSET = 56, WAVE32_PROPERTY = 1 << 10 };
  Elf_Scn *section = elf_getscn(elf, symbol->st_shndx);
  Elf_Data *data = elf_getdata(section, NULL);
  GElf_Shdr header;
  if (!data || !gelf_getshdr(section, &header))
    return (KernelResources){0};
  Bytes rest = {data->d_buf, data->d_size};
  take(&rest, symbol->st_value - header.sh_addr);
  KernelResources resources;
  resources.shared_bytes = take_number(&rest, 4);
  resources.private_bytes = take_number(&rest, 4);
  take(&rest, PROPERTIES_OFFSET - 8);
  resources.wave_lanes = take_number(&rest, 2) & WAVE32_PROPERTY ? 32 : 64;
  return rest.data ? resources : (KernelResources){0};
}

KernelResources kernel_resources(const CodeObject *object, const char *kernel) {
  Elf_Scn *section = find_section(object->elf, ".dynsym");
  Elf_Data *symbols = elf_getdata(section, NULL);
  GElf_Shdr header;
  GElf_Sym symbol;
  gelf_getshdr(section, &header);
  for (int i = 0; gelf_getsym(symbols, i, &symbol); ++i) {
    const char *name = elf_strptr(object->elf, header.sh_link, symbol.st_name);
    if (name && starts_with(name, kernel) &&
        !strcmp(name + strlen(kernel), ".kd"))
      return read_descriptor(object->elf, &symbol);
  }
  return (KernelResources){0};
}
