"""What each tool takes. Schemas stay flat: some clients break on `$ref` and on nullable types."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Paths = Annotated[list[str], Field(description="Files, folders or globs; !glob excludes")]
Effort = Annotated[
    Literal["auto", "full", "paper"],
    Field(description="auto: likely places. full: all the text. paper: slow baseline"),
]
Also = Annotated[
    list[str],
    Field(description="Phrases the text may use instead: synonyms, a likely title or answer"),
]
TopK = Annotated[int, Field(ge=1, le=1000)]
MaxTokens = Annotated[int, Field(ge=200, description="Reply budget")]
WaitSeconds = Annotated[float, Field(ge=0, le=3600, description="Then a partial reply")]
Offset = Annotated[int, Field(ge=0, description="For the next page")]

MAX_TOKENS = 1800
WAIT_SECONDS = 45  # clients commonly give up at 60


class Arguments(BaseModel):
    """A misspelt argument is refused rather than ignored."""

    model_config = ConfigDict(extra="forbid", defer_build=True)


class ProbeDocument(Arguments):
    paths: Paths
    questions: list[str]
    options: list[str] = Field([], description="Possible answers, shared by the questions")
    by_file: bool = Field(False, description="A verdict and a quote for every file")
    effort: Effort = "full"
    offset: Offset = 0
    max_tokens: MaxTokens = MAX_TOKENS
    wait_seconds: WaitSeconds = WAIT_SECONDS

    @model_validator(mode="after")
    def _only_a_table_has_pages(self) -> Self:
        if self.offset and not self.by_file:
            raise ValueError("`offset` needs by_file=true")
        return self


class LocateEvidence(Arguments):
    paths: Paths
    question: str = Field(description="One specific question, in the text's language")
    also: Also = Field([])
    top_k: TopK = 5
    effort: Effort = "auto"
    max_tokens: MaxTokens = MAX_TOKENS
    wait_seconds: WaitSeconds = WAIT_SECONDS


class RankDocuments(Arguments):
    paths: Paths
    query: str
    also: Also = Field([])
    top_k: TopK = 10
    effort: Effort = "auto"
    max_tokens: MaxTokens = MAX_TOKENS
    wait_seconds: WaitSeconds = WAIT_SECONDS


class AnswerChoice(Arguments):
    paths: Paths
    question: str
    options: list[str] = Field(description="2 to 25 different answers")
    effort: Effort = "auto"
    max_tokens: MaxTokens = MAX_TOKENS
    wait_seconds: WaitSeconds = WAIT_SECONDS


class FindText(Arguments):
    paths: Paths
    pattern: str
    regex: bool = Field(False, description="RE2 syntax")
    match_case: bool = False
    offset: Offset = 0
    max_tokens: MaxTokens = MAX_TOKENS
    wait_seconds: WaitSeconds = WAIT_SECONDS


class ReadPassage(Arguments):
    path: str
    start_line: int = Field(0, ge=0, description="From 1")
    end_line: int = Field(0, ge=0, description="Inclusive")
    page: int = Field(0, ge=0, description="PDF page or slide, from 1")
    start_char: int = Field(0, ge=0)
    end_char: int = Field(0, ge=0)
    max_tokens: MaxTokens = MAX_TOKENS
