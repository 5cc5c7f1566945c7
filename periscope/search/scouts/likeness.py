"""Which sentences to embed, where all are too many: those whose words are most like the question's.

Words are compared out of context, which is several hundred times cheaper than embedding.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np

from periscope.cancelling import in_thread
from periscope.documents.chunking import sentences
from periscope.documents.corpus import Corpus
from periscope.method.readouts import Scores
from periscope.search import terms
from periscope.search.mentions import Mentions
from periscope.search.vectors import Cosines, Sentence, Vectors

# All three were set with the tuning part's planted sentences, in a novel of 300,000 tokens.
ONE_IN = 6  # of the text is worth a closer look: that part had 0.97 of those sentences
_NEAREST = 40  # of the text's words stand for a word of the question, in choosing that text
_PER_LENGTH = 0.03  # off a cosine for each e-fold of words: a long sentence is near by chance


async def likeliest(mentions: Mentions, vectors: Vectors, characters: float) -> list[Sentence]:
    """The best sentences that together have about so many characters."""
    corpus, telling = mentions.corpus, np.flatnonzero(mentions.shares)
    if not (asked := [mentions.words[n] for n in telling]):
        return []
    shares, chunks = mentions.shares[telling].astype(np.float32), np.arange(len(corpus))
    if corpus.lengths.sum() > ONE_IN * characters:
        known = await in_thread(lambda: mentions.index.words)
        cosines = await vectors.alike(asked, known)
        scores = await in_thread(_of_chunks, mentions, known, cosines)
        chunks = _best(shares @ scores, corpus.lengths, ONE_IN * characters)
    pool, words, own = await in_thread(_sentences, corpus, chunks.tolist())
    sizes = np.array([*map(len, own)])
    cosines = (await vectors.alike(asked, words))[:, np.concatenate(own)]
    nearest = np.maximum.reduceat(cosines, sizes.cumsum() - sizes, axis=1)
    lengths = np.array([len(sentence.text) for sentence in pool], float)
    best = _best(shares @ nearest - _PER_LENGTH * np.log(sizes), lengths, characters)
    return [pool[n] for n in sorted(best)]


def _of_chunks(mentions: Mentions, words: Sequence[str], cosines: Cosines) -> Scores:
    """For each asked word and chunk, how far its nearest word there is above the ordinary."""
    scores = np.zeros((len(cosines), len(mentions.corpus)))
    for own, row in zip(cosines, scores, strict=True):
        nearest = np.argsort(own, kind="stable")[-_NEAREST:]
        for word in nearest:
            for term in mentions.terms(words[word]):
                row[mentions.index.counts(term)[: len(row)] > 0] = own[word] - own[nearest[0]]
    return scores


def _sentences(
    corpus: Corpus, chunks: Sequence[int]
) -> tuple[list[Sentence], list[str], list[list[int]]]:
    """Those of some chunks; their distinct words; and which of the words each has."""
    texts = ((chunk, corpus.text(chunk)) for chunk in sorted(chunks))
    pool = [Sentence(n, text[a:b].strip()) for n, text in texts for a, b in sentences(text)]
    numbers = defaultdict[bytes, int](count().__next__)
    blocks = terms.folded_blocks(sentence.text for sentence in pool)
    folded = (text for block in blocks for text in block.split(b"\0")[:-1])
    own = [[numbers[word] for word in text.split() or [b"."]] for text in folded]
    return pool, [word.decode() for word in numbers], own


def _best(scores: Scores, lengths: Scores, characters: float) -> np.ndarray:
    order = np.argsort(-scores, kind="stable")
    return order[: lengths[order].cumsum().searchsorted(characters) + 1]
