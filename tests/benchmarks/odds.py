"""The gate's odds, as in docs/review.md and docs/methods.md: python -m tests.benchmarks.odds [RUNS]"""

import sys

from tests.suites import NOISY, STEADY, shipped

RUNS = int(sys.argv[1]) if sys.argv[1:] else 1_000
SIZES = [(30, 1), (30, 3), (50, 3), (120, 1), (120, 3), (500, 1)]
SHAPES = {
    "Usual: 6 families, 2 checks and a score": (STEADY, 120, 3, {"families": 6, "checks": 2, "scores": 1}),
    "Noisy, in 57 families": (NOISY, 285, 3, {"families": 57}),
    "Noisy, in 10 groups and 5 families": (NOISY, 200, 1, {"families": 5, "groups": 10}),
    "Noisy, in 5 families, with 5 checks and 3 scores": (NOISY, 100, 3, {"families": 5, "checks": 5, "scores": 3}),
    "Coin tosses, in 4 families, with 3 checks and a score": ([0.5], 400, 1, {"families": 4, "checks": 3, "scores": 1}),
}

if __name__ == "__main__":
    for cases, repeats in SIZES:
        odds = [shipped(RUNS, rates=STEADY, cases=cases, repeats=repeats, drop=drop) for drop in (0, 0.05, 0.1, 0.2)]
        print(f"| {cases} × {repeats} |", *(f"{share:.0%} |" for share in odds), flush=True)
    for name, (rates, cases, repeats, more) in SHAPES.items():
        stopped = 1 - shipped(RUNS, rates=rates, cases=cases, repeats=repeats, **more)
        print(f"| {name} | {cases} × {repeats} | {stopped:.1%} |", flush=True)
