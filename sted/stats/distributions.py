"""The quantiles that every report needs. Importing SciPy takes a tenth of a warm run."""

import math
from statistics import NormalDist

from sted.metric.memo import looked_up_in

normal_quantile = NormalDist().inv_cdf


def normal_tail(z: float) -> float:
    """The chance that a standard normal value exceeds `z`."""
    return math.erfc(z / math.sqrt(2)) / 2


@looked_up_in("scipy")
def student_quantile(share: float, degrees_of_freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, share))


@looked_up_in("scipy")
def gamma_quantile(share: float, shape: float) -> float:
    from scipy.special import gammaincinv

    return float(gammaincinv(shape, share))
