"""Figures of screens, studies and descriptors. Each function returns a matplotlib figure, which `save` exports."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from compsieve.api.commands.descriptors import descriptors
from compsieve.api.commands.recorded import recorded
from compsieve.api.commands.study import recorded_study
from compsieve.api.inputs.latest import latest_screen
from compsieve.api.stores import Stores
from compsieve.indexer.registry import DEFAULT_MODEL
from compsieve.store.errors import InputError

from .compositions import composition_plot, element_trends
from .maps import concept_plane, embedding_projection, wafer_map
from .pairs import pair_space, word_map
from .studies import error_heat_map, retained_bars, trade_off
from .style import image_format, save
from .trust import against_chance, predictions

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = [
    "against_chance",
    "composition_plot",
    "concept_plane",
    "element_trends",
    "embedding_projection",
    "error_heat_map",
    "figure",
    "pair_space",
    "predictions",
    "retained_bars",
    "save",
    "trade_off",
    "wafer_map",
    "word_map",
]

Drawing = Callable[[Any], "Figure"]

_OF_STUDIES: dict[str, Drawing] = {"errors": error_heat_map, "retained": retained_bars, "trade-off": trade_off}
_OF_PHRASES: dict[str, Drawing] = {"pairs": pair_space, "words": word_map}


def figure(
    stores: Stores,
    kind: str,
    of: str | None = None,
    path: str | os.PathLike[str] | None = None,
    *,
    model: str | None = None,
) -> "Figure":
    """Draw what the workspace has recorded, and with a `path` save it as PNG, SVG or PDF.

    - plane, wafer, composition, elements, embedding, chance, predictions: `of` is a screen's id or a library's name.
    - errors, retained, trade-off: `of` is a study's id. For both groups the default is the latest.
    - pairs, words: `of` is a metric's phrase, whose descriptors `model` chooses.
    """
    of_screens: dict[str, Drawing] = {
        "plane": concept_plane,
        "wafer": wafer_map,
        "composition": composition_plot,
        "elements": element_trends,
        "embedding": partial(embedding_projection, stores),
        "chance": against_chance,
        "predictions": predictions,
    }
    if path is not None:
        image_format(Path(path))
    if kind not in (kinds := [*of_screens, *_OF_STUDIES, *_OF_PHRASES]):
        raise InputError(f'there is no figure "{kind}"; there are {", ".join(kinds)}')
    if kind in _OF_PHRASES:
        drawn = _OF_PHRASES[kind](descriptors(stores, of or "", model=model or DEFAULT_MODEL))
    elif model is not None:
        raise InputError(f"the figure {kind} shows what was recorded, with the model used then, so it takes no model")
    elif kind in _OF_STUDIES:
        drawn = _OF_STUDIES[kind](recorded_study(stores, of))
    else:
        drawn = of_screens[kind](recorded(stores, latest_screen(stores.project, of)))
    if path is not None:
        save(drawn, path)
    return drawn
