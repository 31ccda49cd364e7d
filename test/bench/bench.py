#!/usr/bin/env python3
"""Time kernels and host calls plain, under hipsan and under compute-sanitizer."""

import argparse
import json
import re
import subprocess
import sys

import programs
from results import SIZES, Results, print_tables

KERNEL_STATS = re.compile(r"hipsan: kernel _Z(\d+)(\w+): launches (\d+), proved (\d+), lean (\d+)")
OWN_MODES = [("plain", "plain", ""), ("hipsan", "checked", ""), ("report=0", "checked", "report=0")]


def figures_of(done: subprocess.CompletedProcess[str]) -> dict[str, float]:
    if done.returncode == programs.TIMED_OUT:
        print(f"stopped at the time limit: {' '.join(map(str, done.args))}", file=sys.stderr)
    else:
        programs.require_success(done)
    return {name: float(value) for name, value in re.findall(r"^(\w+) ([\d.]+)$", done.stdout, re.MULTILINE)}


def copies_that_ran(stats: str) -> dict[str, str]:
    return {symbol[:int(length)]: "proved" if proved == launches else "lean" if lean == launches else "checked"
            for length, symbol, launches, proved, lean in KERNEL_STATS.findall(stats)}


def time_kernels(options: argparse.Namespace, results: Results, size: str) -> None:
    for mode, program, settings in OWN_MODES * options.rounds:
        done = programs.execute(options, [options.dir / program, size, "15", *options.kernels],
                                f"{settings} print_stats=2")
        results.keep_best(size, mode, figures_of(done))
        if mode == "hipsan":
            results.copies[size] = copies_that_ran(done.stderr)
    for mode, (sanitizer, path) in programs.peer_commands(options).items():
        done = programs.execute(options, [sanitizer, "--error-exitcode=1", path, size, "1", *options.kernels])
        results.keep_best(size, mode, figures_of(done))


def time_host(options: argparse.Namespace, results: Results) -> None:
    for mode, program, settings in OWN_MODES * options.rounds:
        done = programs.execute(options, [options.dir / program, "host"], settings)
        results.keep_best("host", mode, figures_of(done))


def main() -> None:
    parser = programs.parser_for("bench", __doc__, ["build", "run", "table"])
    parser.add_argument("--groups", nargs="+", choices=[*SIZES, "host"], default=[*SIZES, "host"])
    parser.add_argument("--kernels", nargs="+", default=[], help="time only these")
    parser.add_argument("--rounds", type=int, default=2,
                        help="runs of the plain and checked programs, of which the best counts")
    options = parser.parse_args()
    saved = options.dir / "results.json"

    if "build" in options.steps:
        programs.build(options, programs.HERE / "kernels")
    if "run" in options.steps:
        results = Results()
        for group in options.groups:
            if group in SIZES:
                time_kernels(options, results, group)
            else:
                time_host(options, results)
            saved.write_text(json.dumps(vars(results)))
    if "table" in options.steps:
        print_tables(Results.load(saved))


if __name__ == "__main__":
    main()
