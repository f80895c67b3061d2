"""Normalised Levenshtein similarity, as document benchmarks use it."""

from rapidfuzz.distance import Levenshtein

THRESHOLD = 0.5


def anls(first: str, second: str) -> float:
    similarity = Levenshtein.normalized_similarity(first, second)
    return similarity if similarity >= THRESHOLD else 0.0
