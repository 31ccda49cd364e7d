"""usage: exports.py intercepted.inc HARMLESS LIBRARY...

Prints each export of the vendor's libraries that is neither intercepted nor known to be harmless.
"""
import re
import subprocess
import sys
from pathlib import Path

intercepted = set(re.findall(r"^HIPSAN_INTERCEPTED\((\w+)\)", Path(sys.argv[1]).read_text(), re.M))
patterns = [word for line in Path(sys.argv[2]).read_text().splitlines() for word in line.split("#")[0].split()]
harmless = re.compile("(?:_*hip|_*cuda)(?:" + "|".join(patterns) + r")(?:_v\d|R\d+)?(?:_spt|_ptsz|_ptds)?")
for library in sys.argv[3:]:
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    names = set(re.findall(r" T (\w*(?:hip|cuda)\w*)", symbols))
    print(f"{len(names & intercepted)} of {len(names)} intercepted")
    for name in sorted(names - intercepted):
        if not harmless.fullmatch(name):
            print("unhandled:", name)
