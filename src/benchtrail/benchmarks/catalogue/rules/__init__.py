"""The authors' scoring rules, quirks included. None draws at random."""

from benchtrail.benchmarks.catalogue.rules import letters, math_vision, mathvista, mmmu, whole_reply

RULES = {
    "blink": letters.BLINK,
    "chartqa": whole_reply.CHARTQA,
    "docvqa": whole_reply.DOCVQA,
    "math_vision": math_vision.MATH_VISION,
    "mathvista": mathvista.MATHVISTA,
    "mmmu": mmmu.MMMU,
    "mmmu_pro": mmmu.MMMU_PRO,
    "mmstar": letters.MMSTAR,
    "ocrbench": whole_reply.OCRBENCH,
}
