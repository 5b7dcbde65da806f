"""What `why` returns."""

import html
import textwrap
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from compsieve.query.literature.evidence import FormulaEvidence
from compsieve.store.model.topic import TopicRecord
from compsieve.store.wording import counted, printable

from .literature import CLOSE, CO_MENTION, about_topic, subject_of
from .printed import render_rows

if TYPE_CHECKING:
    import pandas as pd

_NEUTRAL = 0.2  # scores closer to 0 than this say nothing either way
_WIDTH = 110


@dataclass(frozen=True)
class Element:
    element: str
    fraction: float
    papers: int
    """On the topic, that name the element."""
    all_papers: int
    lift: float
    """Its share of the topic's papers over its share of all. 1 is as often as elsewhere."""


@dataclass(frozen=True)
class Paper:
    id: str | None
    year: int | None
    url: str | None
    title: str | None = None
    sentence: str | None = None
    """The telling one of its abstract. The bundled corpus has neither this nor the title."""
    named_as: str | None = None
    """How the paper writes the very composition. None if it only names something like it."""


@dataclass(frozen=True, repr=False, kw_only=True)
class Why:
    """The literature's evidence for one composition. `to_frame()` gives that of each element."""

    formula: str
    """Normalised to fractions."""
    topic: TopicRecord
    literature_score: float
    """Signed: above 0, the topic's papers name such compositions more than other papers do."""
    literature_papers: int
    """About how many papers the score rests on."""
    elements: list[Element]
    formulas: list[FormulaEvidence]
    """Near ones that the topic's papers name, by falling overlap. A much-named one may displace a nearer one."""
    papers: list[Paper]
    notes: list[str]

    @property
    def phrase(self) -> str:
        return self.topic.phrase

    @property
    def summary(self) -> str:
        if not (self.topic.confidence and self.literature_papers):
            return f"{about_topic(self.topic)} That gives no evidence for or against this composition."
        if abs(self.literature_score) < _NEUTRAL:
            verdict = "about as often as other papers do"
        else:
            verdict = f"{'more' if self.literature_score > 0 else 'less'} often than other papers do"
        return (
            f"{about_topic(self.topic)} They name compositions like this one {verdict}: the score is "
            f"{self.literature_score:+.2f}, from about {counted(self.literature_papers, 'paper')}. {CO_MENTION}"
        )

    def to_json(self) -> dict[str, Any]:
        """Plain data, as `--format json` prints it and HTTP returns it."""
        return {"phrase": self.phrase, "subject": subject_of(self.topic), **asdict(self), "summary": self.summary}

    def to_arrow(self) -> pa.Table:
        return pa.Table.from_pylist([asdict(element) for element in self.elements])

    def to_frame(self) -> "pd.DataFrame":
        """A row for each element."""
        return self.to_arrow().to_pandas()

    def __repr__(self) -> str:
        parts = [render_rows([asdict(element) for element in self.elements])]
        if self.formulas:
            formulas = render_rows([asdict(formula) for formula in self.formulas])
            parts.append(f"Near formulas in the topic's papers, by overlap (1 is the same composition):\n{formulas}")
            if sum(formula.overlap >= CLOSE for formula in self.formulas) > 1:
                parts[-1] += (
                    f"\nOf those with an overlap of {CLOSE} or more, a pick's reason names the one with most papers."
                )
        if self.papers:
            parts.append("\n".join(["The papers that are most like it:", *map(_as_text, self.papers)]))
        return "\n\n".join([*parts, self.summary])

    def _repr_html_(self) -> str:
        import pandas as pd

        frames = [pd.DataFrame(rows) for rows in (self.elements, self.formulas) if rows]
        shown = "".join(frame.to_html(index=False, float_format="{:.3g}".format) for frame in frames)
        return f"<p>{html.escape(self.summary)}</p>{shown}<ul>{''.join(map(_as_html, self.papers))}</ul>"


def _as_text(paper: Paper) -> str:
    lines = [f"{paper.year or '    '}  {printable(paper.url or paper.id or '(no identifier)')}"]
    if paper.named_as:
        lines[0] += f"  names it as {paper.named_as}"
    for text in filter(None, (paper.title, paper.sentence and f'"{paper.sentence}"')):
        lines += textwrap.wrap(printable(text), _WIDTH, initial_indent=" " * 6, subsequent_indent=" " * 6, max_lines=4)
    return "\n".join(lines)


def _as_html(paper: Paper) -> str:
    label = html.escape(paper.title or paper.id or "(no identifier)")
    link = f'<a href="{html.escape(paper.url)}">{label}</a>' if paper.url else label
    year = f" ({paper.year})" if paper.year else ""
    quote = f"<br><q>{html.escape(paper.sentence)}</q>" if paper.sentence else ""
    naming = f", names it as {html.escape(paper.named_as)}" if paper.named_as else ""
    return f"<li>{link}{year}{naming}{quote}</li>"
