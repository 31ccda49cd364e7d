"""The benchmark's figures, and the Markdown tables made from them."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean

from programs import print_table

SIZES = ("small", "large")
PEER_MODES = ("patched", "compiled")


@dataclass
class Results:
    # By group (a size, or "host"), then by mode, then by name.
    figures: dict[str, dict[str, dict[str, float]]] = field(
        default_factory=dict)
    # Which copy of each kernel ran, by group.
    copies: dict[str, dict[str, str]] = field(default_factory=dict)

    @staticmethod
    def load(path: Path) -> "Results":
        return Results(**json.loads(path.read_text()))

    def keep_best(self, group: str, mode: str, new: dict[str, float]) -> None:
        kept = self.figures.setdefault(group, {}).setdefault(mode, {})
        for name, value in new.items():
            kept[name] = min(value, kept.get(name, value))

    def ratios(self, group: str, modes: tuple[str, ...],
               base: str = "plain") -> dict[str, float]:
        """The best of `modes` over `base`, wherever both were measured."""
        figures = self.figures[group]
        ratios = {}
        for name, divisor in figures[base].items():
            measured = [figures[mode][name] for mode in modes
                        if name in figures.get(mode, {})]
            if measured:
                ratios[name] = min(measured) / divisor
        return ratios


def cell(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.2f}" if value < 10 else f"{value:.0f}"


def print_kernels(results: Results, size: str) -> None:
    columns = {mode: results.ratios(size, (mode,))
               for mode in ("hipsan", "report=0", *PEER_MODES)}
    columns["peer/hipsan"] = results.ratios(size, PEER_MODES, "hipsan")
    columns = {title: ratios for title, ratios in columns.items() if ratios}
    rows = [[f"kernel, {size}", "plain, us", "launch", *columns]]
    for name, time in results.figures[size]["plain"].items():
        rows.append([name, cell(time), results.copies[size].get(name, ""),
                     *(cell(ratios.get(name)) for ratios in columns.values())])
    rows.append(["geometric mean", "", "", *(
        cell(geometric_mean(ratios.values())) for ratios in columns.values())])
    print_table(rows)


def print_host_costs(results: Results) -> None:
    figures = results.figures["host"]
    columns = [results.ratios("host", (mode,))
               for mode in ("hipsan", "report=0")]
    rows = [["host, us or MiB", "plain", "hipsan", "ratio", "report=0"]]
    for name, plain in figures["plain"].items():
        rows.append([name.replace("_", " "), cell(plain),
                     cell(figures["hipsan"].get(name)),
                     *(cell(ratios.get(name)) for ratios in columns)])
    print_table(rows)


def print_tables(results: Results) -> None:
    for group in results.figures:
        if group in SIZES:
            print_kernels(results, group)
        else:
            print_host_costs(results)
