"""What a process variable does, as the model predicts it for the same compositions at each setting."""

from dataclasses import dataclass, replace

import numpy as np

from compsieve.query.process import Variable
from compsieve.store.model.composition import Floats, Ints
from compsieve.store.model.variables import Setting

from .model import Surrogate
from .observations import Samples

_MOST_SETTINGS = 6


@dataclass(frozen=True)
class SettingMean:
    setting: Setting
    mean: float
    """Of the predictions for the library's samples, if all of them had this setting."""
    is_measured: bool
    """Whether some reading, of any library, was taken at it."""


def setting_means(surrogate: Surrogate) -> dict[str, list[SettingMean]]:
    """By process variable that varies, in ascending order. Of many settings, a few from the first to the last."""
    library, means = surrogate.library, {}
    for variable in library.variables if surrogate.fitted else ():
        codes = np.unique(_column(library, variable))
        codes = codes[np.isfinite(codes)]
        spread = np.linspace(0, len(codes) - 1, min(len(codes), _MOST_SETTINGS)).round().astype(int)
        measured = _column(surrogate.observations.samples, variable)
        found = [
            SettingMean(setting, _mean_at(surrogate, variable, code), bool(np.any(measured == code)))
            for code in codes[spread].tolist()
            if (setting := variable.decoded(code)) != ""
        ]
        if len(found) > 1:
            means[variable.name] = found
    return means


def _mean_at(surrogate: Surrogate, variable: Variable, code: float) -> float:
    library = surrogate.library
    numbers = None if library.numbers is None else library.numbers.copy()
    categories = None if library.categories is None else library.categories.copy()
    samples = replace(library, numbers=numbers, categories=categories)
    _column(samples, variable)[:] = code
    return float(surrogate.predict(samples).predicted.mean())


def _column(samples: Samples, variable: Variable) -> Floats | Ints:
    """A view of the variable's numbers or codes."""
    is_numeric = variable.levels is None
    alike = [one for one in samples.variables if (one.levels is None) == is_numeric]
    columns = samples.numbers if is_numeric else samples.categories
    assert columns is not None
    return columns[:, alike.index(variable)]
