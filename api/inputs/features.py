"""From the options of `embed` to the compositions of a source, and to what makes their vectors."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from compsieve.api.requests.choosing import SourceRequest
from compsieve.api.requests.groups import CompositionGroup, FormatGroup, PromptGroup
from compsieve.api.requests.vectors import EmbedRequest
from compsieve.indexer.embedder import Model
from compsieve.indexer.features import Featuriser, Pooled, Prompted
from compsieve.indexer.prompts import PromptOptions
from compsieve.indexer.registry import DEFAULT_MODEL, Models
from compsieve.store.errors import InputError
from compsieve.store.model.composition import SYMBOLS
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.grid import Grid
from compsieve.store.model.method import Mode, Statistic
from compsieve.store.model.mixtures import Mixtures
from compsieve.store.reading import ReadOptions
from compsieve.store.reading.formats.records import is_list, items_of
from compsieve.store.reading.mixtures import MixtureReading, read_items, read_mixtures, short_dicts
from compsieve.store.wording import counted, option, shorten
from compsieve.store.workspace.project import Project

from .candidates import allowed
from .library_names import refuse_step
from .sources import Source, as_table, is_named, open_source, or_formula

_MOST_LISTED = 1000


def mixtures_of(project: Project, source: Source, request: EmbedRequest) -> MixtureReading:
    """Every row of a source, which is not stored, with the warnings of reading it."""
    reading = request.given(CompositionGroup, FormatGroup)
    source = or_formula(project, source)
    if is_named(source):
        stored = open_source(project, source, SourceRequest(step=request.step, **reading)).stored
        mixtures = Mixtures.of(allowed(stored.data, Constraints(), request.mode))
        return MixtureReading(replace(mixtures, is_grid=isinstance(stored.data, Grid)))
    refuse_step(request.step)
    if is_list(source) and not reading:
        items = items_of(source)
        mixtures = read_items(items)
        # A dict that is no composition may be a table's row, such as {"formula": "MgB2", "Tc": 39}.
        if not any(isinstance(items[position], Mapping) for position in mixtures.reasons):
            short = short_dicts(items, mixtures)
            return MixtureReading(mixtures, warnings=(short,) if short else ())
    return read_mixtures(as_table(source), ReadOptions(**reading))


def models_of(catalogue: Models, request: EmbedRequest) -> list[Model]:
    models = [catalogue.resolve(name, request.mode) for name in request.model or [DEFAULT_MODEL]]
    if len({model.name for model in models}) < len(models):
        raise InputError(f"{option('model')} names one model twice")
    return models


def featuriser_of(models: Sequence[Model], request: EmbedRequest, elements: Sequence[str]) -> Featuriser:
    """What turns compositions of these elements into the request's vectors."""
    statistics = statistics_of(request.pool)
    prompt = PromptOptions.parse(**request.given(PromptGroup))
    if request.mode is Mode.PROMPT:
        if statistics:
            raise InputError(f"a prompt has one vector, so {option('pool')} needs {option('mode', 'elements')}")
        return Featuriser([Prompted(model, prompt) for model in models])
    if prompt != PromptOptions():
        raise InputError(f"a template, digits and tags shape the prompts, so they need {option('mode', 'prompt')}")
    for model in models:
        model.cache_elements(elements or SYMBOLS[:1])
    return Featuriser([Pooled.of(model, elements, statistics) for model in models])


def statistics_of(names: Sequence[str]) -> list[Statistic]:
    if unknown := [name for name in names if name not in list(Statistic)]:
        raise InputError(f'"{shorten(unknown[0])}" is no statistic; there are {", ".join(Statistic)}')
    if len(set(names)) < len(names):
        raise InputError(f"{option('pool')} names one statistic twice")
    return [Statistic(name) for name in names]


def describe_faults(mixtures: Mixtures, faults: Mapping[int, str], most: int = _MOST_LISTED) -> str:
    """A line for each row that has no vector."""
    lines = []
    for position, reason in list(faults.items())[:most]:
        written = shorten(mixtures.written(position))
        spelling = f', "{written}"' if written else ""
        lines.append(f"\n  row {position + 1}{spelling}: {reason}")
    return "".join(lines) + (f"\n  and {len(faults) - most:,} more" if len(faults) > most else "")


def refuse_faults(mixtures: Mixtures, faults: Mapping[int, str]) -> None:
    if faults:
        raise InputError(
            f"there is no vector for {counted(len(faults), 'row')} of {len(mixtures):,}, so the vectors would not line "
            f"up with the rows. Mend or drop them, or give {option('on_error', 'nan')}:"
            + describe_faults(mixtures, faults)
        )
