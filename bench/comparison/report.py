"""Turns the comparison's timings into Markdown tables and an SVG chart."""

import math
import re
import statistics
from collections.abc import Iterable
from pathlib import Path

SIZES = ("small", "large")

# Seconds, one per round, by program and then by engine.
Programs = dict[str, dict[str, list[float]]]
Timings = dict[str, Programs]

RATIOS = (
    ("miniconverge, JIT off", "miniconverge"),
    ("minipy, JIT off", "minipy"),
    ("miniconverge", "minipy"),
    ("miniconverge, JIT off", "minipy, JIT off"),
    ("miniconverge", "CPython"),
    ("minipy", "CPython"),
    ("miniconverge", "PyPy"),
    ("minipy", "PyPy"),
)

HINTS = {
    "`#[traced]`": r"#\[traced\b",
    "`#[opaque]`": r"#\[opaque\b",
    "`#[elidable]`": r"#\[elidable\b",
    "`promote`, `specialise`, `is_constant`": r"\b(?:promote|specialise|is_constant)\(",
    "`Quasi` and `#[green]` fields": r": Quasi<|#\[green\]",
}

COLOURS = {"miniconverge": "#d55e00", "minipy": "#0072b2", "CPython": "#555555", "PyPy": "#009e73"}

# The 97.5th percentile of Student's t, for 1 to 10 degrees of freedom.
STUDENT = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228)


def interval(samples: list[float]) -> tuple[float, float, float]:
    """The geometric mean, and the ends of its 95% confidence interval."""
    logs, freedom = [math.log(sample) for sample in samples], len(samples) - 1
    student = STUDENT[freedom - 1] if freedom <= len(STUDENT) else 1.96 + 2.5 / freedom
    mean, error = statistics.fmean(logs), student * statistics.stdev(logs) / math.sqrt(len(logs))
    return math.exp(mean), math.exp(mean - error), math.exp(mean + error)


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    titles = list(header)
    lines = [titles, ["---", *["---:"] * (len(titles) - 1)], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def engines_of(programs: Programs) -> list[str]:
    return list(next(iter(programs.values())))


def time_table(programs: Programs) -> str:
    def cell(samples: list[float]) -> str:
        mean, low, high = (seconds * 1000 for seconds in interval(samples))
        return f"{mean:.0f} ({low:.0f}–{high:.0f})"

    rows = ([name, *map(cell, engines.values())] for name, engines in programs.items())
    return table(["Program", *engines_of(programs)], rows)


def ratio_table(timings: Timings) -> str:
    """Each round gives one geometric mean over the programs, and the interval is over the rounds."""

    def cell(programs: Programs, above: str, below: str) -> str:
        ratios = [
            [a / b for a, b in zip(runs[above], runs[below], strict=True)] for runs in programs.values()
        ]
        mean, low, high = interval(
            [statistics.geometric_mean(round_) for round_ in zip(*ratios, strict=True)]
        )
        return f"{mean:.2f} ({low:.2f}–{high:.2f})"

    rows = (
        [f"{above} ÷ {below}", *(cell(timings[size], above, below) for size in SIZES)]
        for above, below in RATIOS
        if below in engines_of(timings["large"])
    )
    return table(["Geometric mean over the programs", "Small", "Large"], rows)


def code_lines(paths: Iterable[Path]) -> list[str]:
    """The lines that are not blank, comments or unit tests."""
    texts = (path.read_text(encoding="utf-8").partition("#[cfg(test)]\nmod tests {")[0] for path in paths)
    comment = re.compile(r"\s*(//|#( |$)|$)")
    return [line for text in texts for line in text.splitlines() if not comment.match(line)]


def code_table(langs: Path) -> str:
    def column(vm: Path, suffix: str) -> list[str]:
        files = [
            path for path in vm.rglob("*") if not {"tests", "tests.rs"} & set(path.relative_to(vm).parts)
        ]
        rust = {path for path in files if path.suffix == ".rs"}
        front = {path for path in rust if {"syntax", "compiler"} & set(path.relative_to(vm).parts)}
        runtime = code_lines(rust - front)
        counts = [len(runtime), len(code_lines(front))]
        counts.append(len(code_lines(path for path in files if path.suffix == suffix)))
        counts += [len(re.findall(pattern, "\n".join(runtime))) for pattern in HINTS.values()]
        return [f"{count:,}" for count in counts]

    titles = [
        "Lines of Rust: the VM",
        "Lines of Rust: parser and compiler",
        "Lines in the guest language",
        *HINTS,
    ]
    columns = column(langs / "miniconverge", ".cv"), column(langs / "minipy", ".py")
    return table(["", "miniconverge", "minipy"], zip(titles, *columns, strict=True))


def chart(timings: Timings) -> str:
    """A panel per size and a band per program, with a dot and its interval for each engine."""
    left, width, gap, top, band = 110, 360, 40, 80, 48
    names, engines = list(timings["large"]), engines_of(timings["large"])
    means = [interval(s)[0] for size in timings.values() for runs in size.values() for s in runs.values()]
    first, last = math.floor(math.log10(min(means))), math.floor(math.log10(max(means))) + 1
    right, bottom = left + 2 * (width + gap), top + band * len(names)
    shapes = [f'<rect width="{right}" height="{bottom + 45}" fill="white"/>']

    def text(x: float, y: float, words: str, anchor: str) -> None:
        shapes.append(f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>')

    def line(x1: float, y1: float, x2: float, y2: float, colour: str) -> None:
        shapes.append(f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{colour}"/>')

    def dot(x: float, y: float, engine: str) -> str:
        colour = COLOURS[engine.partition(",")[0]]
        fill = colour if engine in ("miniconverge", "minipy", "PyPy") else "white"
        shapes.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3.5" fill="{fill}" stroke="{colour}"/>')
        return colour

    def place(panel: int, seconds: float) -> float:
        share = (math.log10(seconds) - first) / (last - first)
        return left + panel * (width + gap) + width * min(max(share, 0), 1)

    x = left
    for engine in engines:
        dot(x, 20, engine)
        text(x + 9, 24, engine, "start")
        x += 45 + 6 * len(engine)
    for row, name in enumerate(names):
        text(left - 10, top + band * (row + 0.6), name, "end")
        line(left, top + band * row, right - gap, top + band * row, "#dddddd")
    for panel, size in enumerate(SIZES):
        text(left + panel * (width + gap) + width / 2, top - 15, f"{size.capitalize()} size", "middle")
        for power in range(first, last + 1):
            grid = place(panel, 10.0**power)
            line(grid, top, grid, bottom, "#dddddd")
            text(grid, bottom + 16, f"{10.0 ** (power + 3):g}", "middle")
        for row, name in enumerate(names):
            for index, engine in enumerate(engines, start=1):
                y = top + band * (row + index / (len(engines) + 1))
                mean, low, high = (place(panel, seconds) for seconds in interval(timings[size][name][engine]))
                line(low, y, high, y, dot(mean, y, engine))
    text((left + right - gap) / 2, bottom + 36, "Milliseconds, on a log scale, with 95% intervals", "middle")
    frame = f'width="{right}" height="{bottom + 45}" font-family="sans-serif" font-size="12"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *shapes, "</svg>\n"])
