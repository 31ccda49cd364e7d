#!/usr/bin/env python3
"""Run the same bugs under hipsan and compute-sanitizer, and print who finds which."""

import argparse
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import programs

# Each tool gets the options that find the most.
PEER_OPTIONS = ["--error-exitcode=1", "--padding=32", "--track-stream-ordered-races=all", "--leak-check=full"]
HIPSAN_OPTIONS = "detect_leaks=1"


def hipsan_verdict(options: argparse.Namespace, bug: str) -> str:
    done = programs.execute(options, [options.dir / "checked", bug], HIPSAN_OPTIONS)
    (options.dir / f"{bug}.hipsan.log").write_text(done.stderr)
    if kind := re.search(r"ERROR: AddressSanitizer: ([a-z-]+)", done.stderr):
        return f"`{kind[1]}`"
    programs.require_success(done)
    return "no"


def peer_verdict(options: argparse.Namespace, mode: str, bug: str) -> str:
    sanitizer, program = programs.peer_commands(options)[mode]
    done = programs.execute(options, [sanitizer, *PEER_OPTIONS, program, bug])
    (options.dir / f"{bug}.{mode}.log").write_text(done.stdout + done.stderr)
    errors = re.search(r"ERROR SUMMARY: (\d+)", done.stdout)
    if not errors or "finished" not in done.stdout and errors[1] == "0":
        sys.exit(f"compute-sanitizer did not run {bug}:\n{done.stdout}{done.stderr}")
    return "no" if errors[1] == "0" else "yes"


def verdicts(options: argparse.Namespace, bug: str) -> list[str]:
    return [hipsan_verdict(options, bug),
            *(peer_verdict(options, mode, bug) for mode in programs.peer_commands(options))]


def run(options: argparse.Namespace) -> None:
    listing = programs.execute(options, [options.dir / "plain", "list"])
    programs.require_success(listing)
    bugs = dict(line.split(" ", 1) for line in listing.stdout.splitlines())
    bugs["none"] = "None: all of the above, corrected"
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        rows = [[text, *row] for text, row in zip(bugs.values(), pool.map(lambda bug: verdicts(options, bug), bugs))]
    programs.print_table([["bug", "hipsan", *programs.peer_commands(options)], *rows])


def main() -> None:
    options = programs.parser_for("coverage", __doc__, ["build", "run"]).parse_args()
    if "build" in options.steps:
        programs.build(options, programs.HERE / "bugs")
    if "run" in options.steps:
        run(options)


if __name__ == "__main__":
    main()
