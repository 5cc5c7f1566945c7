"""What Periscope is compared with: BM25, MiniLM embeddings, and one read of a single window."""

import re
from collections.abc import Iterable
from typing import Any

import bm25s
import numpy as np
import Stemmer

from bench.cases import Case
from bench.marks import top_k
from periscope import Choice, Evidence, RankedDocument, Ranking
from periscope.call import Call
from periscope.documents import ruler
from periscope.documents.corpus import Corpus
from periscope.engines.protocol import Question
from periscope.method.readouts import Scores, locate, log_odds, softmax
from periscope.results import Judged
from periscope.search.findings import Hit
from periscope.search.prober import Prober, each
from periscope.search.selected_read import selected

_CJK = re.compile("[\u3040-\u9fff\uac00-\ud7af]{2,}")


def _tokens(texts: Iterable[str]) -> Any:
    def pairs(run: re.Match[str]) -> str:
        return " " + " ".join(run[0][i : i + 2] for i in range(len(run[0]) - 1)) + " "

    spaced = [_CJK.sub(pairs, text) for text in texts]
    stemmer = Stemmer.Stemmer("english")
    return bm25s.tokenize(spaced, stemmer=stemmer, return_ids=False, show_progress=False)


class Retriever:
    """Indexes each corpus once, on Periscope's own chunks."""

    def __init__(self, method: str) -> None:
        self._method = method
        self._indexes: dict[str, Any] = {}

    async def __call__(self, call: Call, case: Case) -> Judged:
        """Answer a case from the chunks' scores."""
        scores = await (self._bm25 if self._method == "bm25" else self._cosines)(call, case)
        corpus = call.corpus
        if case.task == "choice":
            reader, question = await call.models.reader(), _question(case)
            budget = min(reader.room([question]), max((500 * corpus.tokens) ** 0.5, 600))
            span = selected(corpus, locate(scores, 2000).tolist(), budget)
            return await _choose(call, reader, span, question)
        if case.task == "rank":
            return _ranking(call, np.maximum.reduceat(scores, corpus.first[:-1]))
        best = locate(scores, top_k(case)).tolist()
        passages = tuple(Hit(n, scores[n]).passage(corpus) for n in best)
        return Evidence(passages=passages, **vars(call.account()))

    async def _bm25(self, call: Call, case: Case) -> Scores:
        if (name := str(case.path)) not in self._indexes:
            self._indexes[name] = bm25s.BM25()
            self._indexes[name].index(_tokens(_chunks(call.corpus)), show_progress=False)
        words = _tokens([case.question])[0]
        return np.asarray(self._indexes[name].get_scores(words or [""]), float)

    async def _cosines(self, call: Call, case: Case) -> Scores:
        embedder = call.models.lineup.embedder
        await embedder.start(call.watch.report)
        if (name := str(case.path)) not in self._indexes:
            texts, vectors = _chunks(call.corpus), np.empty((len(call.corpus), 384))

            async def embed(number: int) -> None:
                vectors[number] = (await embedder.embed([texts[number]]))[0]

            await each(range(len(texts)), embed, call.judge.card.in_flight)
            self._indexes[name] = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.asarray(self._indexes[name] @ (await embedder.embed([case.question]))[0])


async def window(call: Call, case: Case) -> Judged:
    """One read of as much as fits: a text's start and end. It cannot locate."""
    reader, question = await call.models.reader(), _question(case)

    def fitted(text: str) -> str:
        cuts, half = ruler.token_cuts(text, 10), reader.room([question]) // 20
        return text if len(cuts) <= 2 * half else f"{text[: cuts[half]]}\n\n{text[cuts[-half] :]}"

    texts = [source.document.text for source in call.corpus.sources]
    if case.task == "choice":
        return await _choose(call, reader, fitted("\n\n".join(texts)), question)
    scores = np.empty(len(texts))

    async def read(number: int) -> None:
        scores[number] = log_odds((await reader.ask(fitted(texts[number]), [question]))[0])[0]

    await each(range(len(texts)), read, reader.card.in_flight)
    return _ranking(call, scores)


def _chunks(corpus: Corpus) -> list[str]:
    return [corpus.text(number) for number in range(len(corpus))]


def _question(case: Case) -> Question:
    options = tuple(case.fields.get("options", ()))
    return Question(case.question, options, abstain=not options)


async def _choose(call: Call, reader: Prober, span: str, question: Question) -> Choice:
    [logprobs] = await reader.ask(span, [question])
    return Choice(probabilities=tuple(softmax(logprobs)), **vars(call.account()))


def _ranking(call: Call, scores: Scores) -> Ranking:
    starts = (Hit(int(call.corpus.first[n]), scores[n]) for n in locate(scores, 100))
    passages = (hit.passage(call.corpus) for hit in starts)
    documents = tuple(RankedDocument(p.path, p.score, p) for p in passages)
    return Ranking(documents=documents, **vars(call.account()))
