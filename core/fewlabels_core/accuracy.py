"""Accuracy on audit images, with its interval."""

from typing import Any

CONFIDENCE = 0.95


def accuracy_interval(correct: int, skipped: int, audited: int) -> tuple[float, float]:
    """Clopper-Pearson's exact interval, widened so that it holds whatever the skipped images are."""
    from scipy.special import betaincinv  # would slow the server's start

    tail, at_most = (1 - CONFIDENCE) / 2, correct + skipped
    low = betaincinv(correct, audited - correct + 1, tail) if correct else 0.0
    high = betaincinv(at_most + 1, audited - at_most, 1 - tail) if at_most < audited else 1.0
    return float(low), float(high)


def estimate_accuracy(correct: int, skipped: int, audited: int) -> dict[str, Any]:
    low, high = accuracy_interval(correct, skipped, audited)
    return {
        "estimate": correct / audited,
        "low": low,
        "high": high,
        "confidence": CONFIDENCE,
        "audited": audited,
        "correct": correct,
        "skipped": skipped,
    }
