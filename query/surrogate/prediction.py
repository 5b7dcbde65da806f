"""What the model says, in the metric's own unit."""

from dataclasses import dataclass

import numpy as np

from compsieve.store.model.composition import Floats, Ints, Mask

NINETY = 1.6448536269514722
"""Standard deviations on either side that hold 90% of a normal distribution."""


@dataclass(frozen=True, eq=False)
class Prediction:
    """Of a new reading of each sample. The interval is NaN while the readings show no spread to judge it by."""

    predicted: Floats
    """The median: a reading is as likely to fall above it as below."""
    uncertainty: Floats
    """Half the width of the central 68%: one standard deviation, unless the distribution is skewed."""
    low: Floats
    high: Floats
    """Nine readings in ten fall between low and high."""
    extrapolates: Mask
    """Whether the sample holds an element that no reading, of any library, has been taken with."""


@dataclass(frozen=True, eq=False)
class Validation:
    """Each measured sample, predicted from the others. Wild readings and bounds are not judged."""

    readings: Ints
    """For each sample, the position among the observations of one of its readings."""
    measured: Floats
    """The median of its readings."""
    prediction: Prediction

    @property
    def error(self) -> float:
        """The mean absolute error."""
        return float(np.mean(np.abs(self.measured - self.prediction.predicted)))

    @property
    def error_of_mean(self) -> float:
        """That of guessing the mean of the other samples."""
        count = len(self.measured)
        return float(np.mean(np.abs(self.measured - self.measured.mean())) * count / (count - 1))

    @property
    def coverage(self) -> float:
        """The share of the samples that lie within their 90% interval."""
        return float(np.mean((self.prediction.low <= self.measured) & (self.measured <= self.prediction.high)))
