"""Found, absent or undetermined, and what to tell the agent about it."""

from periscope.documents.corpus import per_document
from periscope.documents.document import Document
from periscope.results import Verdict
from periscope.search.call import Call
from periscope.search.language import english

_OTHER_MODEL = "for other languages, set PERISCOPE_URL to a multilingual model"
WORDS_ONLY = (
    "This model reads English only, so these are ranked by word matching and other passages may "
    f"exist: check them, and {_OTHER_MODEL}."
)
UNSURE = "All was read and nothing is clearly evidence: check these leads, or reword the question."


def understood(call: Call, question: str) -> bool:
    """Whether the judge can read a question's language."""
    return not call.judge.card.english_only or english(question)


def legible(call: Call, chunk: int) -> bool:
    """Whether the judge can read a chunk's language."""
    code = call.corpus.source(chunk).document.code
    return not call.judge.card.english_only or english(call.corpus.text(chunk), code=code)


@per_document
def _foreign_chunks(document: Document) -> int:
    return sum(not english(chunk, code=document.code) for chunk in document.chunks())


def nothing_found(call: Call) -> tuple[Verdict, str]:
    """The verdict once all has been read in vain: absent, if the judge could read all of it."""
    if call.judge.card.english_only:
        foreign = sum(_foreign_chunks(source.document) for source in call.corpus.sources)
        if foreign:
            share = f"{foreign:,} of {len(call.corpus):,} chunks are not"
            return (
                "undetermined",
                f"Nothing in the English text, but {share} English; {_OTHER_MODEL}.",
            )
    return "absent", ""


def of_grid(call: Call, question: str, peak: int, score: float) -> tuple[Verdict, str]:
    """The published method's verdict: whether the map's peak is above zero."""
    if not (understood(call, question) and legible(call, peak)):
        return "undetermined", f"This model reads English only; {_OTHER_MODEL}."
    return ("found", "") if score > 0 else nothing_found(call)


def too_long(seconds: float) -> str:
    """The note for a search that stopped because the text is too long to read through."""
    return (
        "Nothing decisive in the likely places, and other passages may exist; reading everything "
        f'takes about {seconds / 60:,.0f} min, so narrow `paths`, reword, or use effort="full".'
    )
