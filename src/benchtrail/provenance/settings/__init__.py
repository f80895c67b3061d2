"""Each step's settings: all in the config that can change its result. Receipts store them."""

from benchtrail.provenance.settings.asking import InferSettings
from benchtrail.provenance.settings.base import Settings
from benchtrail.provenance.settings.data import DownloadSettings, RenderSettings, VerifySettings
from benchtrail.provenance.settings.reporting import (
    CellSettings,
    PageSettings,
    ReportedFile,
    ReportSettings,
)
from benchtrail.provenance.settings.scoring import JudgeSettings, Member, ScoreSettings

__all__ = [
    "CellSettings",
    "DownloadSettings",
    "InferSettings",
    "JudgeSettings",
    "Member",
    "PageSettings",
    "RenderSettings",
    "ReportSettings",
    "ReportedFile",
    "ScoreSettings",
    "Settings",
    "VerifySettings",
]
