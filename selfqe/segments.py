"""The plain data that goes into a model and comes out of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from msgspec import Struct

from selfqe.spans import Span

# The limit for a source or a translation. The longest real paragraphs have a few thousand.
MAX_CHARACTERS = 50_000

Tag = Literal["OK", "BAD"]


@dataclass(frozen=True, slots=True)
class Labels:
    """What is known about a translation. Tags are probabilities of BAD, so a human's are 0 or 1."""

    sentence: float | None = None  # on the data set's own scale
    words: Sequence[float] | None = None  # [n]
    gaps: Sequence[float] | None = None  # [n + 1]; gap i lies before word i
    source: Sequence[float] | None = None  # [source words]
    iob: Sequence[int] | None = None  # [n], indices into `spans.IOB_TAGS`
    end: float | None = None  # the tag of WMT's <EOS>, which stands for words missing at the end
    spans: Sequence[Span] | None = None  # the errors, where the labels mark characters


class Identity(NamedTuple):
    """Which segment this is, wherever it stands in its file and however it is translated.

    Every part is text, and is empty where the input does not give it. Rows that repeat a source
    and have no id of their own share one identity.
    """

    file: str  # its path within a folder
    section: str  # a sheet, a table's document, or a <file> element of XLIFF
    key: str  # the id that the file states, never a position
    context: str  # sets equal sources apart: a PO context and plural form, or an XLIFF unit
    source: str
    language: str


class Plural(NamedTuple):
    """A segment's place among the forms of a gettext plural."""

    form: int  # the n of `msgstr[n]`
    msgid: str
    msgid_plural: str
    translations: Mapping[int, str]  # of every form that the message has, even an empty one
    rule: str  # the Plural-Forms header, such as "nplurals=2; plural=n != 1;", or empty


class Details(NamedTuple):
    """What a file says about a segment, for a reviewer and for the exact checks."""

    context: str = ""  # where it is used: a PO context, a resource's name or a context column
    notes: tuple[str, ...] = ()
    max_length: int | None = None  # of the translation, in characters
    flags: tuple[str, ...] = ()  # of a PO message, such as "c-format"
    plural: Plural | None = None
    confirmed: bool = True  # False where the file marks it as fuzzy or as a draft
    # True for a PO context, whose purpose is to let equal sources be translated differently.
    sets_apart: bool = False


NO_DETAILS = Details()


@dataclass(frozen=True, slots=True)
class Segment:
    """A source and its translation, exactly as the user gave them."""

    source: str
    translation: str
    id: int | str = 0
    pretokenized: bool = False  # words are what whitespace separates
    language: str | None = None  # of the translation; picks its threshold
    document: str | None = None
    features: Mapping[str, float] | None = None  # glass-box features, by name
    post_edit: str | None = None
    labels: Labels | None = None
    # Where in its file it stood, for writing results back there. Only `data.formats` looks inside.
    origin: object = field(default=None, compare=False, repr=False)
    source_language: str | None = None  # where the file or the user says
    # Parts of its `identity`.
    file: str = field(default="", compare=False, repr=False)
    section: str = field(default="", compare=False, repr=False)
    key: str = field(default="", compare=False, repr=False)
    context: str = field(default="", compare=False, repr=False)
    # The blank rows right above it in a table. A file of labels may have blank lines for those.
    blanks_above: int = field(default=0, compare=False, repr=False)
    details: Details = field(default=NO_DETAILS, compare=False, repr=False)

    @property
    def identity(self) -> Identity:
        language = self.language or ""
        return Identity(self.file, self.section, self.key, self.context, self.source, language)


class Word(Struct, frozen=True, gc=False):
    """A word of the user's text, `text[start:end]`, or an empty gap between two words.

    A segment has dozens, so this is a msgspec Struct, which is quick to make and to write as JSON.
    """

    text: str
    start: int
    end: int
    score: float
    tag: Tag | None  # None where the model has no threshold for the scoring settings


class Issue(NamedTuple):
    """A fault that an exact check found.

    `start` and `end` are its place in the translation, or None if something is missing from it.
    """

    check: str
    reason: str
    start: int | None = None
    end: int | None = None


class Match(NamedTuple):
    """The unit of a translation memory whose source is closest to a segment's."""

    source: str
    translation: str
    similarity: float  # 0..1, where 1 is an exact match

    @property
    def percent(self) -> int:
        """Only an exact match is called 100%."""
        return min(round(100 * self.similarity), 99 + (self.similarity == 1))

    def __str__(self) -> str:
        return f"Memory, {self.percent}%: {self.source} -> {self.translation}"


@dataclass(slots=True)
class Assessment:
    """A model's verdict on one segment. Every score lies in 0..1, and higher is better."""

    segment: Segment
    score: float | None  # None where the model cannot read the text; an issue says why
    words: list[Word] = field(default_factory=list)
    gaps: list[Word] = field(default_factory=list)
    source_words: list[Word] = field(default_factory=list)
    predictions: dict[str, float] = field(default_factory=dict)  # by scale: "hter", "da", "mqm"
    spans: list[Span] = field(default_factory=list)
    issues: list[Issue] = field(default_factory=list)
    document_mqm: float | None = None  # 0..100, once all of its document has been assessed
    match: Match | None = None

    @property
    def id(self) -> int | str:
        return self.segment.id

    @property
    def score_or_zero(self) -> float:
        """The score for ranking, where a segment without one counts as the worst."""
        return self.score or 0.0
