"""Progress bars that count fractions of inputs."""

from tqdm import tqdm


def advance_progress(bar: tqdm, input_count: float) -> None:
    """Advance `bar` by `input_count`, but not past its total, which a sum of fractions can exceed by rounding."""
    bar.update(min(input_count, (bar.total or 0) - bar.n))
