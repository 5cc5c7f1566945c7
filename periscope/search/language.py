"""Whether an English-only model can read a text."""

import re
import unicodedata

_NOT_LATIN = re.compile(r"[^\W\d_a-zA-Z\u00aa-\u02ff\u1e00-\u1eff\ufb00-\ufb06]")
_ENGLISH = frozenset(
    "the of and to that is was for with it he she you they this be are not have had from by his "
    "her what which who how why when where does did if self return".split()
)
# Common words of the widely written Latin-script languages that are rare in English and in code.
_FOREIGN = frozenset(
    "le la les des du une est sont et que qui dans pour pas sur avec au aux ce cette elle il je "
    "vous quel quelle der das und ist nicht ein eine einer den dem von zu mit sich auf für wird "
    "werden im wie wer wo wann welche warum el los las una por con para se su es como qué cuál "
    "cuándo dónde quién de en un em um uma não da dos ao che di della sono gli è het een niet "
    "zijn voor wordt och att det som är på av og er til ikke af się nie jest na że ve bir için bu "
    "ile yang dan ini untuk dengan của và là có không ja että ei az és hogy nem și în cu".split()
)
_HESITATION = re.compile(r"\b(?:uh+|um+|erm|mm+|hmm+|yeah)\b", re.IGNORECASE)
_HESITATION_SHARE = 0.005  # of the words; edited prose has next to none
_NOT_LATIN_SHARE = 0.2  # of the letters: more than quoted names and formulas make up
_FOREIGN_WORDS = 2  # distinct ones, and more of them than of English ones


def english(text: str, *, code: bool = False) -> bool:
    """False if plainly in another language. Short names in code look foreign, but are not."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
        if len(_NOT_LATIN.findall(text)) > _NOT_LATIN_SHARE * sum(map(str.isalpha, text)):
            return False
    if code:
        return True
    words = [word for word in (text[:1].lower() + text[1:]).split() if word.isalpha()]
    foreign = [word for word in words if word in _FOREIGN]
    return len(set(foreign)) < _FOREIGN_WORDS or len(foreign) <= sum(w in _ENGLISH for w in words)


def spoken(text: str) -> bool:
    """Whether this is a word-for-word transcript, which models trained on writing score low."""
    return len(_HESITATION.findall(text)) > _HESITATION_SHARE * len(text.split())
