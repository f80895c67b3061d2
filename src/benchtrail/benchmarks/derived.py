"""The metrics that controls, errata, labels and imports add to any benchmark."""

from benchtrail.benchmarks.metrics import Metric

JUDGED, TOLERANT = "judge_accuracy", "tolerant_accuracy"
# These stand before the headline's name.
PREFIXES = NO_IMAGE, CIRCULAR, CORRECTED = "no_image_", "circular_", "corrected_"
IMPORTED = "imported_accuracy"
IMAGE_GAIN, CONSISTENCY = "image_gain", "consistency"
AGREEMENT, KAPPA, CALIBRATED = "judge_agreement", "judge_kappa", "calibrated_accuracy"

METRICS = {
    JUDGED: Metric("judged accuracy"),
    IMAGE_GAIN: Metric("image gain", (-1, 1)),
    KAPPA: Metric("judge's kappa", (-1, 1), aggregation="mean"),
}


def by_source(headline: str) -> dict[str, list[str]]:
    """By the control, or the key of the config, that gives them."""
    return {
        "errata": [CORRECTED + headline],
        "no_image": [NO_IMAGE + headline, NO_IMAGE + JUDGED, IMAGE_GAIN],
        "rotate": [CIRCULAR + headline, CONSISTENCY],
        "labels": [CALIBRATED, AGREEMENT, KAPPA],
        "predictions": [IMPORTED],
    }


def source_of(metric: str, headline: str) -> str | None:
    return next((source for source, own in by_source(headline).items() if metric in own), None)
