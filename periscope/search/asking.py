"""What a question asks for, and what in it is to be found letter for letter."""

import re
from itertools import pairwise

from periscope.search import terms

_SENTENCE_END = re.compile(r"(?<=[.?!])\s+(?=[A-Z])|(?<=[。？！])")
_JOINT = re.compile(r"[,;:?.]\s|[()\[\]]|\s(?:[-+*/]|and|or|over|less|versus|vs)\s")
_QUOTED = re.compile(r"`([^`]+)`|[\"“]([^\"“”]+)[\"”]|(?<!\w)'([^']+)'(?!\w)")
_NAME = re.compile(r"[^\W\d][\w$]*(?:(?:\.|::|#|->)[^\W\d][\w$]*)*")
_YES_OR_NO = re.compile(
    r"\W*(?:is|are|was|were|do|does|did|has|have|can|could|may|must|shall|should|will|would) ", re.I
)
_VALUE = re.compile(r"\w(?:[\w.:@/-]{,200}\w)?")
_HOW_MANY = re.compile(r"\b(?:top|first|last|latest) \d+")
_AS_IN_CODE = re.compile(r"[a-z][A-Z]|[_.:#>]")


def gist(question: str) -> str:
    """Its sentences that ask something, without the instructions around them.

    It is the whole question if those say too little alone, as "Why is that?" does.
    """
    asking = " ".join(s for s in _SENTENCE_END.split(question) if s.endswith(("?", "？", "؟")))
    return asking if len(terms.content_words(asking)) > 2 else question


def is_yes_or_no(question: str) -> bool:
    """Whether it opens as an English question of that kind does."""
    return bool(_YES_OR_NO.match(question))


def parts(question: str) -> list[str]:
    """The things that it joins, such as two figures of a ratio; or none, if it has only one."""
    own = [part for part in _JOINT.split(question) if terms.content_words(part)]
    return [*dict.fromkeys(own)] if len(own) > 1 else []


def of_the_whole(question: str, subject: str, language: str = terms.ENGLISH) -> list[terms.Term]:
    """Its words that name the whole file or folder, as a company's name does its report."""
    named, words = terms.content_words(subject), terms.content_words(question)
    runs = (*zip(words), *pairwise(words))
    own = (word.decode() for run in runs if b"".join(run) in named for word in run)
    return terms.terms(" ".join(own), language)


def values(question: str) -> list[str]:
    """Its words that may be ids, numbers, times or names."""
    words = _VALUE.findall(_HOW_MANY.sub("", question))
    own = (word for word in words if terms.content_words(word) or not word.islower())
    return [*dict.fromkeys(own)]


def identifiers(question: str) -> list[str]:
    """The words that are written as code is, are capitalised, or are the whole question."""
    return [
        name[0]
        for name in _NAME.finditer(question)
        if _AS_IN_CODE.search(name[0])
        or (name.start() and name[0][0].isupper())
        or name[0] == question.strip("`()?!")
    ]


def literals(question: str) -> list[str]:
    """Its quotations and the names that are written as code is."""
    quoted = ["".join(groups) for groups in _QUOTED.findall(question)]
    in_code = [name for name in identifiers(question) if _AS_IN_CODE.search(name)]
    return [*dict.fromkeys([*quoted, *in_code])]
