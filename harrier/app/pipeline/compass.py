"""What the ground's motion shows of a compass, and what is done about it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from harrier.app.geo.corrections import Corrections
from harrier.app.geo.earth import wrap_degrees

TOLERANCE_DEG = 5.0


class Compass(NamedTuple):
    error: float  # degrees to add to it
    wander: float  # its standard deviation around that; 0 if it is steady

    @staticmethod
    def of(errors: Sequence[float]) -> "Compass":
        typical = min(errors[:: len(errors) // 25 + 1], key=lambda one: sum(abs(wrap_degrees(e - one)) for e in errors))
        error = wrap_degrees(typical + median(wrap_degrees(each - typical) for each in errors))
        misses = [abs(wrap_degrees(each - error)) for each in errors]
        steady = median(misses) <= TOLERANCE_DEG and np.quantile(misses, 0.85) <= 3 * TOLERANCE_DEG
        return Compass(error, 0.0 if steady else math.sqrt(fmean(miss**2 for miss in misses)))

    @property
    def sound(self) -> bool:
        return not self.wander and abs(self.error) <= TOLERANCE_DEG

    def heeded(self, given: Corrections) -> tuple[Corrections, list[str]]:
        """The corrections to use, and notes for the operator, whose own heading correction always stands."""
        left = wrap_degrees(self.error - given.heading_offset)
        if self.wander:
            note = "The compass disagrees with the ground's motion by changing amounts, so the radii are wider."
            return replace(given, heading_doubt=math.hypot(left, self.wander)), [note]
        if abs(left) <= TOLERANCE_DEG:
            return given, []
        if given.heading_offset or given.heading_source != "compass":
            note = f"The ground's motion suggests a heading correction of {self.error:+.0f}°, not the one given."
            return given, [note]
        note = f"The compass disagreed with the ground's motion and was corrected by {self.error:+.0f}°."
        return replace(given, heading_offset=self.error, heading_source="motion"), [note]
