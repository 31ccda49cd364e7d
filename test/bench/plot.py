#!/usr/bin/python3
"""Plot the large kernels' times from bench.py's results.json, as SVG."""

import argparse
from pathlib import Path
from statistics import geometric_mean

from matplotlib import pyplot

from results import PEER_MODES, Results, cell

SERIES = [("hipsan", ("hipsan",), "#1f77b4"),
          ("compute-sanitizer, faster mode", PEER_MODES, "#c8c8c8")]


def plot(results: Results, output: Path) -> None:
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "hipsan",
                            "font.size": 8})
    names = list(results.figures["large"]["plain"])
    figure, axes = pyplot.subplots(figsize=(10, 3.6), layout="constrained")
    for label, modes, colour in reversed(SERIES):
        ratios = results.ratios("large", modes)
        if not ratios:
            continue
        mean = cell(geometric_mean(ratios.values()))
        bars = axes.bar([names.index(name) for name in ratios],
                        list(ratios.values()), color=colour,
                        label=f"{label}: geometric mean {mean}")
        axes.bar_label(bars, [cell(ratio) for ratio in ratios.values()],
                       fontsize=7)
    axes.set_yscale("log")
    axes.set_ylim(0.7, axes.get_ylim()[1] * 2)
    axes.set_xlim(-0.6, len(names) - 0.4)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set_ylabel("time over the plain kernel's")
    axes.set_xticks(range(len(names)), names, rotation=40, ha="right")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, ncols=2, loc="upper center")
    figure.savefig(output, metadata={"Date": None})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    plot(Results.load(options.results), options.output)
