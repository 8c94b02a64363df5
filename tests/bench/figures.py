"""How a measurement is reported."""

import statistics


def percentile(values, rank):
    return statistics.quantiles(values, n=100, method="inclusive")[rank - 1]


def figure(name, value, unit, target, detail=""):
    verdict = "met" if value <= target else "MISSED"
    return f"{name}: {value:.3g} {unit} (target {target}: {verdict}) {detail}".rstrip()


def median_of(name, values, unit, target):
    spread = f"p95 {percentile(values, 95):.3g}, n={len(values)}"
    return figure(f"{name}, median", statistics.median(values), unit, target, spread)
