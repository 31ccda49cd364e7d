#!/usr/bin/python3
"""usage: check_layout.py CODE_OBJECT

Holds the kernel table, from which the runtime packs arguments, to the metadata that the compiler wrote.
"""
import struct
import subprocess
import sys

import yaml
from elftools.elf.elffile import ELFFile

# From hipsan/table.h and hipsan/abi.h.
SUFFIXES = ["__asan", "__asan_lean"]
NO_ROOM = 4
IN_ARGUMENT = 0
LAUNCH_INFO_BYTES, BOUNDS_BYTES, LIMIT_BYTES = 32, 16, 16


def read_table(path):
    with open(path, "rb") as file:
        elf = ELFFile(file)
        symbol, = elf.get_section_by_name(".dynsym").get_symbol_by_name("__hipsan_table")
        file.seek(next(elf.address_offsets(symbol["st_value"])))
        return file.read(symbol["st_size"])


def read_arguments(path):
    """For each kernel, the offset and size of its explicit arguments and of its hidden ones."""
    notes = subprocess.check_output(["llvm-readelf", "--notes", path], text=True)
    return {kernel[".name"]: [[(argument[".offset"], argument[".size"]) for argument in kernel.get(".args", [])
                               if argument[".value_kind"].startswith("hidden") == hidden] for hidden in (False, True)]
            for kernel in yaml.safe_load(notes[notes.index("---"):notes.rindex("...")])["amdhsa.kernels"]}


def main(path):
    table, metadata = read_table(path), read_arguments(path)
    spans = list(struct.iter_unpack("2I", table[16:88]))
    kernels, arguments, slots = ([struct.unpack_from(f"{words}I", table, first + 4 * words * i) for i in range(count)]
                                 for (first, count), words in zip(spans, (13, 2, 3)))
    compared = 0
    for name, flags, copies, end, info_offset, first, count, first_slot, slot_count, _, limits, _, _ in kernels:
        name = table[spans[-1][0] + name:].split(b"\0")[0].decode()
        explicit, _ = metadata[name]
        assert [entry for entry in arguments[first:first + count] if entry[1]] == explicit, name
        assert end == (sum(explicit[-1]) if explicit else 0), name
        for argument, offset, source in slots[first_slot:first_slot + slot_count]:
            assert source != IN_ARGUMENT or offset + 8 <= arguments[first + argument][1], name
        assert not (flags & NO_ROOM and copies), name
        info_bytes = LAUNCH_INFO_BYTES + BOUNDS_BYTES * slot_count + LIMIT_BYTES * limits
        for suffix in (suffix for bit, suffix in enumerate(SUFFIXES) if copies >> bit & 1):
            copied, hidden = metadata[name + suffix]
            assert copied == [*explicit, (info_offset, info_bytes)], name + suffix
            assert all(offset >= sum(copied[-1]) for offset, _ in hidden), name + suffix
            compared += 1
    print(f"{len(kernels)} kernels and {compared} copies agree")


if __name__ == "__main__":
    main(sys.argv[1])
