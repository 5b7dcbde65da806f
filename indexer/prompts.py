"""The texts that stand for elements, concepts and compositions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from compsieve.store.arguments import listed, named_values
from compsieve.store.errors import InputError
from compsieve.store.keys import canonical
from compsieve.store.model.composition import alphabetical
from compsieve.store.model.library import Library

ELEMENT_SENTENCE = "{} is a chemical element."
CONCEPT_PHRASE = "{} material property"
TEMPLATE = "material composition: {composition}"
DIGITS = 3


@dataclass(frozen=True)
class PromptOptions:
    template: str = TEMPLATE
    digits: int = DIGITS
    tags: Mapping[str, str] = field(default_factory=dict)
    """Process tags for the whole library."""
    tag_columns: tuple[str, ...] = ()
    """Columns that give each sample tags of its own."""

    def __post_init__(self) -> None:
        if "{composition}" not in self.template:
            raise InputError(f'the template must contain {{composition}}, as in "{TEMPLATE}"')
        if not 1 <= self.digits <= 10:
            raise InputError(f"digits must be between 1 and 10, not {self.digits}")
        if both := set(self.tags) & set(self.tag_columns):
            raise InputError(f'the tag "{min(both)}" is given both as a value and as a column')

    @classmethod
    def parse(
        cls,
        template: str | None = None,
        digits: int | None = None,
        tags: Mapping[str, object] | Sequence[str] | None = None,
        tag_columns: Sequence[str] | None = None,
    ) -> Self:
        """From a user's options, any of which may be missing. Tags are a mapping, or texts such as `anneal=500C`."""
        pairs = named_values(tags)
        named = {name.strip(): str(value).strip() for name, value in pairs}
        if not all(name and value for name, value in named.items()) or len(named) < len(pairs):
            raise InputError("each tag needs a name of its own and a value, as in anneal=500C")
        columns = tuple(listed(tag_columns))
        return cls(TEMPLATE if template is None else template, DIGITS if digits is None else digits, named, columns)

    def tagging(self, columns: Sequence[str]) -> Self:
        """With these columns as further tags, unless a tag of that name has one value for all."""
        further = [name for name in columns if name not in self.tags]
        return replace(self, tag_columns=tuple(dict.fromkeys([*self.tag_columns, *further])))

    def to_text(self) -> str:
        """Canonical JSON of what differs from the defaults: the `options` column in SQL."""
        given = {
            "template": None if self.template == TEMPLATE else self.template,
            "digits": None if self.digits == DIGITS else self.digits,
            "tags": dict(self.tags),
            "tag_columns": sorted(set(self.tag_columns)),
        }
        return canonical({name: value for name, value in given.items() if value})


def composition_prompts(library: Library, options: PromptOptions) -> list[str]:
    """One prompt for each sample: `material composition: Ag=0.500, Pd=0.500 [tags: anneal=500C]`."""
    order = alphabetical(library.elements)
    formats = [f"{library.elements[column]}=%.{options.digits}f" for column in order]
    prompts = []
    for fractions in library.fractions[:, order].tolist():
        terms = [term % fraction for term, fraction in zip(formats, fractions, strict=True) if fraction > 0]
        prompts.append(options.template.replace("{composition}", ", ".join(terms)))
    if not options.tags and not options.tag_columns:
        return prompts

    columns = {name: _cells(library, name) for name in options.tag_columns}
    for position in range(len(prompts)):
        own_tags = {name: cells[position] for name, cells in columns.items()}
        prompts[position] += _tag_suffix({**options.tags, **own_tags})
    return prompts


def _cells(library: Library, name: str) -> list[str]:
    if name not in library.columns:
        known = ", ".join(library.columns) or "none besides the elements"
        raise InputError(f'"{library.name}" has no column "{name}" to take tags from; its columns: {known}')
    cells = library.columns[name].to_pylist()
    return [f"{cell:.12g}" if isinstance(cell, float) else cell or "" for cell in cells]


def _tag_suffix(tags: Mapping[str, str]) -> str:
    written = "; ".join(f"{name}={value}" for name, value in sorted(tags.items()) if value != "")
    return f" [tags: {written}]" if written else ""
