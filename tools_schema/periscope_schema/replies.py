"""What each tool returns. A field that is None is left out of the reply."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

Score = Annotated[float, AfterValidator(lambda score: round(score, 3))]
NoneIfEmpty = BeforeValidator(lambda value: value or None)
Words = Annotated[str | None, NoneIfEmpty]
Verdict = Annotated[
    Literal["found", "absent", "undetermined"],
    Field(description="`found`: answer from the passages. `absent`: the text does not say"),
]
Missing = Annotated[
    list[str] | None,
    NoneIfEmpty,
    Field(description="The question's telling words, names and numbers that occur nowhere"),
]
Context = Annotated[
    Words, Field(description="From before the text: heading, title, column names or signature")
]


class Part(BaseModel):
    model_config = ConfigDict(from_attributes=True, defer_build=True)


class Place(Part):
    path: str = Field(description="Usable as it stands in a later call")
    start_line: int = Field(description="From 1")
    end_line: int = Field(description="Inclusive")
    start_char: int = Field(description="From 0, with every line end as one character")
    end_char: int = Field(description="Exclusive")
    page: int | None = Field(None, description="Where the format has pages or slides")
    location: Words = Field(None, description="Heading, slide, sheet, cell, message or attachment")
    ocr: Annotated[bool | None, NoneIfEmpty] = Field(
        None, description="Recognised in a picture, so single characters may be wrong"
    )


class Peak(Place):
    score: Score = Field(description="Higher is better; compare within one reply only")
    via: Words = Field(
        None,
        description="The name that led here, from an earlier passage or its clause or function",
    )
    count: int | None = Field(
        None,
        description="For repeats: how often the file has it; in a log, with any numbers and names",
    )
    last_line: int | None = Field(None, description="Of the last of those")


class Passage(Peak):
    context: Context = None
    cut: Annotated[Literal["start", "end", "both"] | None, NoneIfEmpty] = Field(
        None, description="Where a sentence, row, clause or definition goes on beyond it"
    )
    text: str = Field(
        description="A verbatim slice of at most 1,200 bytes, unless effort is `paper`"
    )


class Skipped(Part):
    path: str
    reason: str


class Cost(Part):
    document_tokens: int = Field(description="Exact up to 4 million characters, sampled beyond")
    model_tokens: int = Field(description="Read by the judge and the reader, over all polls")
    probes: int
    cached_probes: int


class Reply(Part):
    status: Literal["complete", "partial"] = Field(description="`partial`: call again")
    seconds_left: int | None = Field(None, description="When partial, once the speed is known")
    note: Words = Field(None, description="What to do next")


class Judged(Reply):
    model: str
    coverage: float = Field(description="The share of the text that the judge has read, 0 to 1")
    skipped: list[Skipped] = Field(description="What was not read; summarised when there is much")
    cost: Cost


class Cell(Part):
    path: str
    verdict: Verdict
    passage: Passage = Field(description="The file's best sentence, whatever the verdict")


class Map(Part):
    question: str
    map_id: str = Field(description="Resources `periscope://map/ID.json` and `ID.png`")
    chunks: int
    side: int = Field(description="K of the largest grid")
    verdict: Verdict
    missing: Missing = None
    note: Words = Field(None, description="What to do next about this question")
    peaks: Annotated[
        list[Passage | Peak],
        BeforeValidator(lambda peaks: [*peaks[:1], *map(Peak.model_validate, peaks[1:])]),
    ] = Field(description="Best first. The first has its `text`")
    totals: Annotated[dict[str, int] | None, NoneIfEmpty] = Field(
        None, description="With `by_file`: how many of all the files have each verdict"
    )
    files: Annotated[list[Cell] | None, NoneIfEmpty] = Field(
        None, description="With `by_file`: those of this page, in order"
    )
    scores: Annotated[list[Score] | None, NoneIfEmpty] = Field(
        None, description="The direct readout, for each option; with a language model as judge"
    )


class Maps(Judged):
    maps: list[Map] = Field(description="One for each question")


class Evidence(Judged):
    verdict: Verdict
    missing: Missing = None
    passages: list[Passage] = Field(
        description="Best first, and at most `top_k`; the nearest leads if none was found"
    )


class RankedDocument(Part):
    path: str
    score: Score
    passage: Passage
    copies: Annotated[list[str] | None, BeforeValidator(lambda paths: paths[:3] or None)] = Field(
        None, description="Other paths with the same content (up to three)"
    )


class Ranking(Judged):
    documents: list[RankedDocument] = Field(description="Best first")


class Choice(Judged):
    answer: str | None = Field(None, description="The option's text, only when confident")
    probabilities: list[Annotated[float, AfterValidator(lambda p: round(p, 5))]] = Field(
        description="In the options' order; empty while partial"
    )
    passages: list[Passage] = Field(description="The evidence, best first")


class FileCount(Part):
    path: str
    count: int = Field(description="Of its lines that match")


class Matches(Reply):
    total: int | None = Field(None, description="Lines that match, exactly; absent while partial")
    total_files: int | None = Field(None, description="Files that have any")
    files: list[FileCount] = Field(description="Most matches first")
    values: Annotated[dict[str, int] | None, NoneIfEmpty] = Field(
        None, description="What a named group matched, and in how many lines; commonest first"
    )
    matches: list[Passage] = Field(description="In reading order, with repeats folded; no scores")
    skipped: list[Skipped] = Field(description="What was not read; summarised when there is much")


class Excerpt(Place, Reply):
    context: Context = None
    text: str
