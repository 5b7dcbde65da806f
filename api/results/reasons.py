"""A ranked batch as a table, with each pick's reason in words."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from compsieve.query.batches.picks import Picks, Place, Reason
from compsieve.query.literature.score import LiteratureScore
from compsieve.store.model.library import Library

from .literature import literature_reasons

BEATING = "beating the best so far"
_RISKY = 0.75  # a chance of success below which the reason speaks of it


def picks_table(
    pool: Library, picks: Picks, literature: LiteratureScore | None = None, hope: str = BEATING
) -> pa.Table:
    """`row`, `rank`, whichever figures the method gives, and `reason`. `hope` is what a pick's chance is of."""
    figures = {"confidence": picks.confidence, "predicted": picks.predicted, "uncertainty": picks.uncertainty}
    figures["chance_success"] = picks.success
    if literature is None:
        sources: Sequence[str | None] = [None] * len(picks.reasons)
    else:
        sources = literature_reasons(literature, pool.take(picks.positions))
    is_modelled = picks.uncertainty is not None and bool(np.isfinite(picks.uncertainty).all())
    pairs = zip(picks.reasons, sources, strict=True)
    reasons = [in_words(reason, source, is_modelled, hope) for reason, source in pairs]
    if picks.success is not None:
        for place in np.flatnonzero(picks.success < _RISKY):
            reasons[place] += f"; {percent(1 - picks.success[place])} risk of failing"
    return pa.table(
        {
            "row": pool.rows[picks.positions],
            "rank": np.arange(1, len(picks.positions) + 1),
            **{name: values for name, values in figures.items() if values is not None},
            "reason": reasons,
        }
    )


def in_words(reason: Reason, source: str | None = None, is_modelled: bool = False, hope: str = BEATING) -> str:
    """Such as `most Pt, Ag below average; the best pick in 26% of simulations`.

    `source` is what the literature has for the pick, which is said instead of where it lies unless the pick is a
    hedge. `is_modelled` is for a batch that was chosen by its predictions.
    """
    opening = source or (reason.place and _place(reason.place))
    if source and reason.is_hedge:
        opening = "a hedge, in case the papers mislead"
    parts = [opening] if opening else []
    if reason.is_repeat:
        parts.append("repeats a pick, as no other composition is left")
    if reason.chance is not None:
        parts.append(f"{percent(reason.chance)} chance of {hope}")
    elif reason.best_share:
        parts.append(f"the best pick in {percent(reason.best_share)} of simulations")
    elif is_modelled and reason.place:
        parts.append("promising by the libraries learned from")
    elif not reason.is_repeat:
        parts.append("adds coverage")
    return "; ".join(parts)


def percent(share: float) -> str:
    """A share in whole percent, which is never rounded to a certainty."""
    if share < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def _place(place: Place) -> str:
    if place.is_pure:
        return f"pure {place.rich_in}"
    words = []
    if place.rich_in:
        words.append(f"most {place.rich_in}" if place.is_richest else f"{place.rich_in} above average")
    if place.poor_in:
        words.append(f"no {place.poor_in}" if place.lacks_it else f"{place.poor_in} below average")
    return ", ".join(words) or "near the centre"
