"""Further metrics of a cell's replies. To add one, write its module and list it here."""

from benchtrail.results.derivations.base import Derivation
from benchtrail.results.derivations.errata import Errata
from benchtrail.results.derivations.imports import Imports
from benchtrail.results.derivations.labels import Labels
from benchtrail.results.derivations.no_image import NoImage
from benchtrail.results.derivations.reducers import Majority, Passes
from benchtrail.results.derivations.rotation import Rotation

# In the order of a leaderboard's columns.
DERIVATIONS: list[type[Derivation]] = [Errata, NoImage, Rotation, Labels, Imports, Majority, Passes]
