"""The results as Markdown."""

from collections.abc import Callable
from statistics import geometric_mean

from .model import Check, ProgramResults, Results

CHECKS = ["output", "counts", "hit lines"]
MOST_FAILURES = 30


def render(results: Results, variants: list[str]) -> str:
    """`variants` are the ones to show beside the plain build."""
    rows = [["program", "plain, ms", *variants, *CHECKS]]
    rows += [program_row(name, program, variants) for name, program in results.programs.items()]
    rows.append(summary_row("geometric mean", geometric_mean, results, variants))
    rows.append(summary_row("worst", max, results, variants))

    failures = results.failures()
    lines = [
        f"{results.card}, {results.compiler} for {results.arch}. Kernel time over plain's.",
        "",
        *markdown_table(rows),
        "",
        f"GPU tests: {results.tests}.",
        f"Failed checks: {len(failures)}." if failures else "Every check passed.",
        *(f"- {failure}" for failure in failures[:MOST_FAILURES]),
    ]
    if len(failures) > MOST_FAILURES:
        lines.append("- The others are in the file that --out writes.")
    return "\n".join(lines)


def slowdown(program: ProgramResults, variant: str) -> float | None:
    time, plain = program.runs[variant].kernel_ms, program.runs["plain"].kernel_ms
    return time / plain if time and plain else None


def program_row(name: str, program: ProgramResults, variants: list[str]) -> list[str]:
    plain = program.runs["plain"].kernel_ms
    row = [name, f"{plain:.3f}" if plain else "FAILED"]
    for variant in variants:
        if program.runs[variant].failure:
            row.append("FAILED")
        else:
            ratio = slowdown(program, variant)
            row.append(f"{ratio:.2f}" if ratio else "-")
    return row + [verdict(program.checks.get(check, Check())) for check in CHECKS]


def verdict(check: Check) -> str:
    if check.failures:
        return "FAILED"
    return "equal" if check.compared else "-"


def summary_row(
    title: str, fold: Callable[[list[float]], float], results: Results, variants: list[str]
) -> list[str]:
    row = [title, ""]
    total = len(results.programs)
    for variant in variants:
        measured = (slowdown(program, variant) for program in results.programs.values())
        ratios = [ratio for ratio in measured if ratio]
        share = "" if len(ratios) == total else f" ({len(ratios)} of {total})"
        row.append(f"{fold(ratios):.2f}{share}" if ratios else "-")
    return row + [""] * len(CHECKS)


def markdown_table(rows: list[list[str]]) -> list[str]:
    """The first row is the heading. Every column but the first is aligned right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    lines = []
    for row in [rows[0], rule, *rows[1:]]:
        cells = [row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]
        lines.append(f"| {' | '.join(cells)} |")
    return lines
