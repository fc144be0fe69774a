"""Map a model's confidence in a line to the probability that the line is true."""

import math
from collections.abc import Mapping, Sequence

from ..schema.minutes import Confidence

# For each value of `get_feature_set_name`, the bias and the weights of a logistic regression.
SupportCalibration = Mapping[str, Sequence[float]]


def get_feature_set_name(confidence: Confidence) -> str | None:
    """Return `"generation"`, `"verdict"` or `"both"` for the fields that `confidence` has, or `None` if it has none."""
    if confidence.verdict is None:
        return "generation" if confidence.generation else None
    return "both" if confidence.generation else "verdict"


def list_features(confidence: Confidence) -> list[float]:
    """Return the inputs of the regression for `confidence`."""
    return [*confidence.generation, *(() if confidence.verdict is None else (confidence.verdict,))]


def compute_support_score(confidence: Confidence, calibration: SupportCalibration | None) -> float | None:
    """Estimate the probability that a line is true.

    Args:
        confidence: The model's evidence.
        calibration: The model's `config.support_calibration`.

    Returns:
        The probability, or `None` if there is no evidence or no calibration for it.
    """
    coefficients = (calibration or {}).get(get_feature_set_name(confidence) or "")
    if coefficients is None:
        return None
    log_odds = sum(weight * value for weight, value in zip(coefficients, [1, *list_features(confidence)], strict=True))
    return 0.5 + 0.5 * math.tanh(log_odds / 2)
