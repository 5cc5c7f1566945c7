"""The library's async door. The MCP server, the command line and `Periscope` all go through it."""

import os
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import anyio

from periscope import answers, checks, loading, matches, table
from periscope.cache import Cache
from periscope.call import Call, Models, Shared
from periscope.cancelling import in_thread
from periscope.checks import Input, Inputs
from periscope.documents.access import Access
from periscope.documents.excerpt import excerpt
from periscope.documents.matching import Pattern
from periscope.documents.shelf import Shelf
from periscope.engines.choosing import choose
from periscope.engines.lineup import Lineup
from periscope.errors import InputError
from periscope.method.grid import chunk_tokens
from periscope.results import Choice, Effort, Evidence, Excerpt, Judged, Maps, Matches, Ranking
from periscope.search.asking import values
from periscope.settings import Settings
from periscope.watch import Watch


class AsyncPeriscope(anyio.AsyncContextManagerMixin):
    """Use it in `async with`. Calls may run at the same time, and each runs to its end.

    `paths` is a file, folder, glob or `Text`, or a list of them. With `folders`, nothing outside
    them is read. Other keywords are settings, and override the PERISCOPE_* variables.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        folders: Sequence[str | os.PathLike[str]] | None = None,
        lineup: Lineup | None = None,
        **changes: Any,
    ) -> None:
        self.settings = replace(settings, **changes) if settings else Settings.load(**changes)
        self.access = Access(None)
        if folders is not None:
            self.allow(folders)
        self.cache = Cache.of(self.settings)
        self.lineup = lineup or choose(self.settings)
        self._shelf = Shelf(self.cache, self.settings)
        self._shared = Shared(self.lineup, self.cache, self.settings.embed_seconds)

    @asynccontextmanager
    async def __asynccontextmanager__(self) -> AsyncIterator[Self]:
        try:
            yield self
        finally:
            await self.aclose()

    async def aclose(self) -> None:
        """Stop the engines and close the cache."""
        with anyio.CancelScope(shield=True):
            await self.lineup.aclose()
        self.cache.close()

    def allow(self, folders: Sequence[str | os.PathLike[str]]) -> None:
        """From now on, read only under these folders."""
        listed = [folders] if isinstance(folders, str | os.PathLike) else folders
        self.access = Access(tuple(map(Path, listed)))

    async def locate_evidence(
        self,
        paths: Inputs,
        question: str,
        *,
        also: Sequence[str] = (),
        top_k: int = 5,
        effort: Effort = "auto",
        watch: Watch | None = None,
    ) -> Evidence:
        """The passages that answer a question, best first, and a verdict.

        `also` has other wordings, terms or a likely answer. They find candidates; the verdict is
        on the question alone.
        """
        question, top_k, also = checks.question(question), checks.top_k(top_k), checks.also(also)
        locate = partial(answers.locate, question=question, top_k=top_k, also=also)
        return await self.run(paths, effort, watch, Evidence, locate, [question], also)

    async def rank_documents(
        self,
        paths: Inputs,
        query: str,
        *,
        also: Sequence[str] = (),
        top_k: int = 10,
        effort: Effort = "auto",
        watch: Watch | None = None,
    ) -> Ranking:
        """The most relevant documents, each with its best passage."""
        query = checks.question(query, "query")
        top_k, also = checks.top_k(top_k), checks.also(also)
        rank = partial(answers.rank, query=query, top_k=top_k, also=also)
        return await self.run(paths, effort, watch, Ranking, rank, [query], also)

    async def answer_choice(
        self,
        paths: Inputs,
        question: str,
        options: Sequence[str],
        *,
        effort: Effort = "auto",
        watch: Watch | None = None,
    ) -> Choice:
        """Each option's probability, the answer if it is likely right, and the evidence."""
        question, options = checks.question(question), checks.options(options)
        answer = partial(answers.choose, text=question, options=options)
        return await self.run(paths, effort, watch, Choice, answer, [question], options)

    async def probe_document(
        self,
        paths: Inputs,
        questions: Sequence[str],
        *,
        options: Sequence[str] = (),
        by_file: bool = False,
        effort: Effort = "full",
        watch: Watch | None = None,
    ) -> Maps:
        """An evidence map for each question, from one pass over the text.

        With `by_file`, each map also has a verdict and a quotation for every file.
        """
        questions, options = checks.questions(questions), checks.options(options) if options else ()
        probe = table.probe if by_file else answers.probe
        answer = partial(probe, questions=questions, options=options)
        return await self.run(paths, effort, watch, Maps, answer, questions, options)

    async def find_text(
        self,
        paths: Inputs,
        pattern: str,
        *,
        regex: bool = False,
        match_case: bool = False,
        watch: Watch | None = None,
    ) -> Matches:
        """Every line that has a text, or matches a regular expression. No model is used."""
        compiled = Pattern(checks.pattern(pattern), regex=regex, match_case=match_case)
        watch = watch or Watch()
        loaded = await self._load(paths, watch)
        watch.report("searching")
        search = partial(matches.find, loaded.sources, loaded.skipped, compiled)
        return loaded.noted(await in_thread(search))

    async def read_passage(
        self,
        path: Input,
        *,
        start_line: int = 0,
        end_line: int = 0,
        page: int = 0,
        start_char: int = 0,
        end_char: int = 0,
        max_tokens: int = 1800,
        watch: Watch | None = None,
    ) -> Excerpt:
        """The text at some lines, a page or some characters. No model is used."""
        paths, _ = checks.inputs(path)
        if paths and (found := self.access.afresh().find(paths[0])) and found.is_dir():
            raise InputError(f"{paths[0]} is a folder. Give the path of one file.")
        loaded = await self._load(path, watch or Watch())
        if len(loaded.listing.files) > 1:
            raise InputError(f"{paths[0]} stands for several files. Give the path of one.")
        place = (start_line, end_line), page, (start_char, end_char)
        source = loaded.sources[0]
        read = await anyio.to_thread.run_sync(excerpt, source, *place, max_tokens)
        is_at_end = read.passage and read.passage.end_char + 1 >= len(source.document.text)
        return loaded.noted(read) if is_at_end else read

    async def run[J: Judged](
        self,
        given: Inputs,
        effort: Effort,
        watch: Watch | None,
        kind: type[J],
        answer: Callable[[Call], Awaitable[J]],
        questions: Sequence[str] = (),
        wordings: Sequence[str] = (),
    ) -> J:
        """Load the text, start the judge, and hand both to `answer`. Not a stable interface.

        `wordings` is all that is asked beside the questions: no id in either is folded in a log.
        """
        checks.effort(effort)
        watch = watch or Watch()
        models, paper = Models(self._shared, watch), effort == "paper"
        loaded = await self._load(given, watch)
        watch.best = lambda: kind(skipped=tuple(loaded.skipped))
        watch.report("starting the model")
        judge = await models.judge(generative=paper)
        size = chunk_tokens(judge.card.window, ranking=kind is Ranking) if paper else 0
        asked = values("\n".join((*questions, *wordings)))
        corpus = await loading.cut(loaded.sources, size, asked, watch)
        context = await models.context(corpus, questions, effort)
        call = Call(**vars(context), loaded=loaded, models=models)
        watch.best = lambda: kind(**vars(call.account()))
        return loaded.noted(await answer(call))

    async def _load(self, given: Inputs, watch: Watch) -> loading.Loaded:
        paths, texts = checks.inputs(given)
        return await loading.load(paths, texts, self.access, self.settings, self._shelf, watch)
