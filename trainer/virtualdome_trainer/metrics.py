"""Scores from confusion matrices, whose rows are the truth."""

import numpy as np

from virtualdome.arrays import Array

RESAMPLES = 500


def confusion(truth: Array, predicted: Array, classes: int) -> Array:
    """Pixels whose truth is unknown are left out."""
    known = truth < classes
    return np.bincount(truth[known].astype(int) * classes + predicted[known], minlength=classes**2).reshape(
        classes, classes
    )


def class_iou(matrix: Array) -> Array:
    """(..., classes), NaN for a class that the truth lacks."""
    right, true = np.diagonal(matrix, axis1=-2, axis2=-1), matrix.sum(axis=-1)
    return right / np.where(true > 0, true + matrix.sum(axis=-2) - right, np.nan)


def mean_iou_interval(matrices: Array) -> tuple[float, float]:
    """The 95% bootstrap interval of the mean IoU, from the (n, classes, classes) matrices of independent units."""
    rng, count = np.random.default_rng(0), len(matrices)
    totals = [
        np.tensordot(np.bincount(rng.integers(count, size=count), minlength=count), matrices, 1)
        for _ in range(RESAMPLES)
    ]
    low, high = np.percentile(np.nanmean(class_iou(np.array(totals)), axis=1), [2.5, 97.5])
    return float(low), float(high)
