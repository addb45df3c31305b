"""How the cost of separation and spread grows with the number of examples."""

from benchmarks.measuring import Ratio, seconds
from composite_core.arrays import Floats, Mask
from composite_core.selection.merging import separation, spread, summarize


def measure(features: Floats) -> list[Ratio]:
    codes = features > features.mean(axis=0)
    return [_compare("features", features), _compare(f"{codes.shape[1]}-bit codes", codes)]


def _separation_and_spread(rows: Floats | Mask) -> tuple[float, float]:
    half = len(rows) // 2
    first, second = summarize(rows[:half]), summarize(rows[half:])
    return separation(first, second), spread(first)


def _compare(name: str, rows: Floats | Mask) -> Ratio:
    """Each tenth takes its turn, so that both sizes are read from the same level of memory."""
    tenth = len(rows) // 10
    tenths = [rows[start : start + tenth] for start in range(0, 10 * tenth, tenth)]
    return Ratio(
        f"K and D of {10 * tenth:,} {name}",
        f"the same for {tenth:,}",
        seconds(lambda: _separation_and_spread(rows[: 10 * tenth]), 20),
        seconds(lambda: [_separation_and_spread(part) for part in tenths], 20) / 10,
        "at most 12 times",
    )
