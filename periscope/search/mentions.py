"""Where a question's words are in a text, and which of them are nowhere. No model is used."""

from collections.abc import Sequence
from copy import copy

import numpy as np
import regex
from numpy.typing import NDArray

from periscope.documents.corpus import Corpus
from periscope.documents.logs import has_word
from periscope.search import asking, index, language, terms
from periscope.search.index import Places
from periscope.search.names import Names, names_of
from periscope.search.terms import ENGLISH, Term

# With `regex`, a Hindi vowel sign is part of its word. "2019年" and "iPhoneの" have a word in them.
_LETTER = f"[^\\W{terms.UNSPACED}]"
_SPELLED = regex.compile(
    rf"(?P<opens>(?:^|(?<=[.?!:]\s))\W*)?(?P<word>{_LETTER}(?:(?:{_LETTER}|[.,&'’-])*{_LETTER})?)"
)
_WORD_OR_MARK = regex.compile(r"\w+|\S")
_POSSESSIVE = regex.compile(r"['’]s$")
_NUMBER = regex.compile(r"\d\d+")
_CAPITAL_NOUNS = "de", "lb"  # languages in which a capital makes no name
_OF_THE_WHOLE = 0.2  # of a word's weight, if it names the whole text and so no place in it
_BETWEEN = 10  # bytes from a stem to the next word of a phrase: an ending, and "of" or "and"
# Words that frame a question, and say nothing of its subject.
_FRAME = frozenset(
    terms.terms(
        "according answer anybody anyone anything anywhere describe discuss discussion document "
        "explain feel file find get give go happen kind list make mean mention name please "
        "question say said show someone something summarise summarize talk tell text think try "
        "type use want way"
    )
)


def is_english(corpus: Corpus, questions: Sequence[str]) -> bool:
    """As `Mentions.is_english` for them all, but the text is searched only in doubt."""
    spoken = language.spoken(corpus)
    doubtful = (q for q in questions if language.of_question(q, spoken) != ENGLISH)
    return spoken == (ENGLISH,) and all(Mentions(corpus, q).is_english for q in doubtful)


class Mentions:
    """Chunks are numbered as the documents cut themselves.

    Wordings `of_the_text`, such as options, are taken to be in one of its languages.
    """

    def __init__(self, corpus: Corpus, question: str, *, of_the_text: bool = False) -> None:
        self.corpus = corpus
        self.question = question
        self._spoken = language.spoken(corpus)
        tell = language.likeliest if of_the_text else language.of_question
        self.language = tell(question, self._spoken)
        """The question's, by which words are stemmed."""
        self.index = index.of_chunks(corpus)
        """Where any term occurs."""
        self._paths = index.of_paths(corpus)
        self.places = self._places(question)
        """For each of the question's terms, its occurrences."""
        if self.language not in self._spoken and self._quotes():
            self.language = self._spoken[0]
            self.places = self._places(question)
        self.missing: list[str] = []
        """The question's words, as it spells them, that occur nowhere and would have to."""
        self.missing_names: list[str] = []
        """Those of them that are names or numbers."""
        self._numbers: dict[str, list[Term]] = {}
        for match in _SPELLED.finditer(question):
            self._look_up(_POSSESSIVE.sub("", match["word"]), opens=match["opens"] is not None)
        self.rarity = {t: t.weight * terms.rarity(self.counts(t)) for t in self.places}
        """Each term's weight in this text."""
        for term in asking.of_the_whole(question, corpus.subject, self.language):
            self.rarity[term] *= _OF_THE_WHOLE
        self.gist = asking.gist(question)
        asked = self.terms(f"{self.gist} {' '.join(_NUMBER.findall(self.gist))}")
        known = {term: self.rarity[term] for term in asked if term in self.rarity}
        self.telling = {t: rarity for t, rarity in known.items() if t not in _FRAME} or known
        """The same for the gist's terms, without those that only frame it."""
        self.words = _WORD_OR_MARK.findall(self.gist)
        """All of the gist, in order."""
        own = [self.terms(word) for word in self.words]
        weights = np.array([sum(self.telling.get(t, 0) for t in each) for each in own], float)
        self.shares = weights / (weights.sum() or 1)
        """Each word's share of the gist, by rarity."""
        lacks = [self.is_english and self._lacks(self._telling(each)) for each in own]
        self.is_missing = np.array(lacks, bool)
        """For each word."""

    @property
    def is_english(self) -> bool:
        """Whether the question and the text both are."""
        return {self.language, *self._spoken} == {ENGLISH}

    def terms(self, text: str) -> list[Term]:
        """Those of a part of the question."""
        return terms.terms(text, self.language)

    @property
    def names(self) -> Names:
        """The text's headings, titles, definitions and row labels."""
        return names_of(self.corpus)

    def part(self, text: str) -> Mentions:
        """Those of a part of the question, for `by_words`."""
        part, own = copy(self), self.terms(text)
        part.question = text
        part.rarity = part.telling = {t: self.rarity[t] for t in own if t in self.rarity}
        return part

    def holders(self, term: Term) -> NDArray[np.int64]:
        """The chunk of each occurrence of a term."""
        return index.holders(self.places[term])

    def counts(self, term: Term) -> NDArray[np.float32]:
        """How often a term is in each chunk."""
        return np.bincount(self.holders(term), minlength=self.index.size).astype(np.float32)

    def in_paths(self, term: Term) -> NDArray[np.float32]:
        """How often it is in each file's path, where there are several files."""
        return self._paths.counts(term)

    def side_by_side(self, first: Term, second: Term) -> NDArray[np.int64]:
        """The chunks in which one term follows another, with at most a small word between."""
        before, after = self.places[first], np.append(self.places[second], np.iinfo(np.int64).max)
        gaps = after[np.searchsorted(after, before, "right")] - before
        return index.holders(before[gaps <= len(first.stem) + _BETWEEN])

    def share(self, text: str) -> float:
        """The share of the question, by rarity, that a text has."""
        return sum(self.within(text).values())

    def within(self, text: str) -> dict[Term, float]:
        """The question's terms that a text has, each with its share."""
        folded, total = terms.fold(text), sum(self.rarity.values())
        return {term: rare / total for term, rare in self.rarity.items() if term.find(folded)}

    def numbers_far_from(self, chunk: int) -> list[str]:
        """The question's numbers that are not in a chunk, beside it, or in its context or path."""
        owner, framed = self.corpus.owner, self.within(self.corpus.framed(chunk))

        def is_near(term: Term) -> bool:
            holders = self.holders(term)
            beside = (np.abs(holders - chunk) <= 1) & (owner[holders] == owner[chunk])
            return bool(term in framed or beside.any() or self.in_paths(term)[owner[chunk]])

        return [word for word, own in self._numbers.items() if not all(map(is_near, own))]

    def _look_up(self, word: str, *, opens: bool) -> None:
        own, digits = self._telling(self.terms(word)), _NUMBER.findall(word)
        if digits and self._lacks(own):
            own = self.terms(" ".join(digits))  # "FY2018" is in a text that says "2018"
            self.places |= self._places(" ".join(digits))
        if digits:
            self._numbers[word] = own
        capitals = word[1:] if opens or self.language in _CAPITAL_NOUNS else word
        # Another language has other words, and may spell a name in its own way.
        is_name = capitals != capitals.lower() and self.language in self._spoken
        is_name &= terms.has_stems(self.language)  # or it may only have another ending
        is_name |= any(map(str.isdigit, word))
        lacks = (is_name or self.is_english) and self._lacks(own)
        if lacks and word not in self.missing and not self._is_folded_away(word):
            self.missing.append(word)
            self.missing_names += [word] * is_name

    def _quotes(self) -> bool:
        """Whether the text has all its words, as "pro rata temporis", outside foreign passages."""
        rarest = index.holders(min(self.places.values(), key=len, default=np.empty(0, np.int64)))
        chunks = np.minimum(rarest[: language.SAMPLE], len(self.corpus) - 1).tolist()
        return any(language.of_text(self.corpus.text(n)) != self.language for n in chunks)

    def _places(self, text: str) -> dict[Term, Places]:
        return {term: self.index.places(term) for term in self.terms(text)}

    def _is_folded_away(self, word: str) -> bool:
        """Whether a log has it in an entry that another stands for."""
        logs = (x.document.whole for x in self.corpus.sources if x.document is not x.document.whole)
        return any(has_word(log, word) for log in logs)

    def _telling(self, own: list[Term]) -> list[Term]:
        return [term for term in own if term.stem and term in self.places and term not in _FRAME]

    def _lacks(self, own: list[Term]) -> bool:
        return any(not len(self.places[t]) and not self.in_paths(t).any() for t in own)
