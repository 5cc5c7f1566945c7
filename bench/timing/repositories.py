"""Time and memory on a repository of millions of lines, beside a small part of it.

From Debian's `linux-source-6.1`, `big` is block, fs, ipc, kernel and mm; and `small` is block, ipc,
fs/ext2, fs/fat and fs/jbd2.
"""

import shutil
import statistics
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import anyio
import psutil

from bench.timing.harness import Served, Timed, say, served

# Each with a file that answers it, and is in both folders.
_QUESTIONS = {
    "Where are a process's semaphore adjustments undone when it exits?": "ipc/sem.c",
    "How is a short 8.3 name made from a long file name?": "fs/fat/namei_vfat.c",
    "How are revoked blocks kept from being replayed in journal recovery?": "fs/jbd2/revoke.c",
    "What does `blk_mq_get_tag` do when no tag is free?": "block/blk-mq-tag.c",
    "How is the checksum of a GPT header validated?": "block/partitions/efi.c",
    "Which block group does the Orlov allocator choose for a directory?": "fs/ext2/ialloc.c",
    "How is a process notified of a message on an empty POSIX queue?": "ipc/mqueue.c",
    "How does the deadline scheduler keep reads from starving writes?": "block/mq-deadline.c",
    "When is a shared memory segment destroyed after its last detach?": "ipc/shm.c",
    "How is a bio split when it exceeds the queue's limits?": "block/blk-merge.c",
}
_UNANSWERED = "How is a shader compiled for the graphics card?"
_SAMPLE_SECONDS = 0.2


@dataclass
class _Memory:
    """The most that a server and its workers had together, in any sample."""

    mb: float = 0

    async def watch(self, server: Served) -> None:
        process = psutil.Process(server.pid)
        while True:
            with suppress(psutil.Error):  # a worker has just ended
                family = process, *process.children(recursive=True)
                self.mb = max(self.mb, sum(each.memory_info().rss for each in family) / 1e6)
            await anyio.sleep(_SAMPLE_SECONDS)


async def repository(folders: Path, work: Path) -> None:
    """Ten questions on `small` and on `big`, two folders of Linux; then an edit and a restart."""
    small, big = [
        await _later_seconds(shutil.copytree(folders / name, work / name), work / f"{name} cache")
        for name in ("small", "big")
    ]
    say("later questions", big_to_small=big / small)


async def _later_seconds(folder: Path, cache: Path) -> float:
    def report(label: str, timed: Timed) -> None:
        say(f"{folder.name}, {label}", seconds=timed.seconds, calls=timed.polls)

    files = [file for file in folder.rglob("*") if file.is_file()]
    say(folder.name, files=len(files), lines=sum(x.read_bytes().count(b"\n") for x in files))
    memory, (first, *rest) = _Memory(), _QUESTIONS
    async with served(folder, cache=cache) as server, anyio.create_task_group() as group:
        group.start_soon(memory.watch, server)
        report("first", await server.locate(folder, first))
        later = [await server.locate(folder, question) for question in rest]
        seconds = [timed.seconds for timed in later]
        right = sum(
            folder / _QUESTIONS[question] in [Path(x["path"]) for x in timed.reply["passages"]]
            for question, timed in zip(rest, later, strict=True)
        )
        say(f"{folder.name}, later", seconds=seconds, total=sum(seconds), right=right, of=len(rest))
        report("no answer", await server.locate(folder, _UNANSWERED))
        with (folder / _QUESTIONS[first]).open("a", encoding="utf-8") as file:
            file.write("\n/* Steep the tea leaves for four minutes. */\nvoid brew_tea(void) {}\n")
        report("after an edit", await server.locate(folder, "How long are tea leaves steeped?"))
        say(f"{folder.name}, with its workers", MB=max(memory.mb, server.peak_mb()))
        group.cancel_scope.cancel()
    async with served(folder, cache=cache) as server:
        report("after a restart", await server.locate(folder, "How is a FAT cluster chain freed?"))
    return statistics.median(seconds)
