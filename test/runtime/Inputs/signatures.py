"""usage: signatures.py ROOT HEADER [COMPILER FLAG...]

Compares the interceptors' parameters with a vendor's header, as the ABI passes them.
"""
import re
import subprocess
import sys
from pathlib import Path

root, header, flags = Path(sys.argv[1]), sys.argv[2], sys.argv[3:]


def compile_c(source, *options):
    return subprocess.run(["clang", "-xc", "-w", "-D_GNU_SOURCE", *options, "-o-", "-"], input=source, text=True,
                          check=True, stdout=subprocess.PIPE).stdout


def signatures(code, keyword):
    """Pointers and 64-bit integers travel alike. A struct in memory is known by its alignment and name only."""
    found = {}
    for name, parameters in re.findall(rf"^{keyword} [^@]*@(\w+)\((.*)\)", code, re.M):
        kinds = ["struct" if "byval" in part else part.split()[0] for part in parameters.split(", ") if part]
        found[name] = ["i64" if kind == "ptr" else kind for kind in kinds]
    return found


own = {}
for file in (root / "lib/platform").glob("*.c"):
    own |= signatures(compile_c(file.read_text(), "-S", "-emit-llvm", f"-I{root}/lib", f"-I{root}/include"), "define")

include = f"#include <{header}>\n"
declared = set(re.findall(r"(\w+)\s*\(", compile_c(include, "-E", *flags)))
uses = ",".join(name for name in own if name in declared)
theirs = signatures(compile_c(f"{include}void *uses[] = {{{uses}}};", "-S", "-emit-llvm", *flags), "declare")

# One body serves these and a variant with more parameters, which it passes on unread.
has_spare = re.compile(r"\w+(GraphAddNode|GraphExecUpdate|MemcpyBatchAsync|HccModuleLaunchKernel)\w*")
for name, parameters in theirs.items():
    if name in own and parameters != (own[name][:len(parameters)] if has_spare.fullmatch(name) else own[name]):
        print("mismatch:", name, parameters, own[name])
print(len(theirs), "compared")
