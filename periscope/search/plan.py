"""What a search does next: each step's price in seconds, against the evidence so far."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from periscope.search import blind_spots
from periscope.search.context import Context
from periscope.search.scouts import Scout
from periscope.search.state import Mask, Span, State
from periscope.search.sweeps import Sweep
from periscope.search.tasks import Task

QUICK_SECONDS = 5  # a step that takes no longer is not worth saving, so it is also a wave's length
BLINK_SECONDS = 0.5  # the same in a hurried search: about what its first leads cost anyway
PATIENT_SECONDS = 180  # one that takes longer needs effort="full"


@dataclass
class Plan:
    """One search for several questions. `scouts` are those not yet sent, the cheapest first.

    `last_scout` starts from the leads, so it is sent when nothing else can change them.
    """

    context: Context
    states: Sequence[State]
    scouts: list[Scout]
    sweep: Sweep
    task: Task
    last_scout: Scout | None = None
    _sent: list[Scout] = field(default_factory=list)
    _waves: int = 0

    def unsettled(self) -> list[State]:
        """The questions for which a scout or a wave is still worth its price."""
        return self._searching() or ([*self.states] if self.last_scout else [])

    def next_scout(self, states: Sequence[State]) -> Scout | None:
        """The cheapest scout that one of these questions needs."""
        return self._needed(states) if self._searching() else self.last_scout

    async def send(self, scout: Scout, states: Sequence[State]) -> None:
        """Add a scout's signals to these questions. Each scout goes once."""
        if scout is self.last_scout:
            self.last_scout = None
        else:
            self.scouts.remove(scout)
        self._sent.append(scout)
        await scout.look(states, self.context.watch.report)

    async def take_wave(self, states: Sequence[State], *, scouted: bool) -> Iterator[Span]:
        """The next spans to sweep. Unless all will be read, a scout's finds are weighed first."""
        everything = self._reads_everything()
        if (scouted and not everything) or not (states := [*filter(self._is_unswept, states)]):
            return iter(())
        self._waves += 1
        wanted = np.logical_or.reduce([self._wanted(state) for state in states])
        spans = await self.sweep.spans(states, wanted)
        return spans if everything else self._for_one_wave(spans, len(states))

    def seconds_to_finish(self, state: State) -> float:
        """How long the rest of a question's sweep takes if it was given up as too long, or 0."""
        given_up = self._is_unswept(state)
        return self.context.judge.expected_seconds(self.sweep.unread(state)) if given_up else 0

    def done(self) -> float:
        """The share of all the reading that is done."""
        left = sum(map(self.sweep.unread, self.states)) + sum(s.unread for s in self._scouting())
        whole = self.sweep.characters * len(self.states)
        return 1 - left / (whole + sum(scout.characters for scout in self._scouting()))

    def seconds_left(self) -> float | None:
        """How long the reading takes if it does not stop early; None until that is known."""
        if not self.context.judge.speed:
            return None
        unread = sum(map(self.sweep.unread, self._to_sweep()))
        return unread / self.context.judge.speed + sum(s.seconds_left() for s in self._scouting())

    @property
    def _full(self) -> bool:
        return self.context.effort != "auto"

    def _searching(self) -> list[State]:
        sweeping = [] if self._sweep_is_too_long() else self._to_sweep()
        return [state for state in self.states if state in sweeping or self._needed([state])]

    def _needed(self, states: Sequence[State]) -> Scout | None:
        return self.scouts[0] if self.scouts and any(map(self._needs_scout, states)) else None

    def _scouting(self) -> list[Scout]:
        return self._sent + [s for s in self.scouts if self._full and self._needed(self.states)]

    def _needs_scout(self, state: State) -> bool:
        if not state.signals:
            return True
        if state.words_only:
            return False
        if self._reads_everything() and not state.profile.embeds:
            return False  # this judge decides alone, and will read it all
        return not self.task.is_done(state, state.profile.scout_below)

    def _reads_everything(self) -> bool:
        is_hurried = all(state.profile.hurried for state in self.states)
        return self._full or self._price() <= (BLINK_SECONDS if is_hurried else QUICK_SECONDS)

    def _price(self) -> float:
        return self.context.judge.planned_seconds(self.sweep.characters * len(self.states))

    def _wanted(self, state: State) -> Mask:
        return self.task.to_sweep(state, self._bar(state))

    def _bar(self, state: State) -> float:
        """The log-odds up to which a question is swept. In a hurry, that is only for `absent`."""
        profile = state.profile
        if self._reads_everything():
            return math.inf
        if not profile.hurried:
            return profile.sweep_below
        if self.task.is_done(state, profile.absent) or blind_spots.unproven(state):
            return -math.inf
        return profile.absent if self._price() <= QUICK_SECONDS else profile.sweep_below

    def _is_unswept(self, state: State) -> bool:
        return not state.words_only and self.sweep.unread(state, self._wanted(state)) > 0

    def _to_sweep(self) -> list[State]:
        return [*filter(self._is_unswept, self.states)]

    def _sweep_is_too_long(self) -> bool:
        # One wave comes first: a server's speed on lone chunks says little of its speed on spans.
        if self._full or not self._waves or not self.context.judge.has_speed:
            return False
        unread = sum(self.sweep.unread(x, self._wanted(x)) for x in self._to_sweep())
        return self.context.judge.planned_seconds(unread) > PATIENT_SECONDS

    def _for_one_wave(self, spans: Iterator[Span], questions: int) -> Iterator[Span]:
        seconds, lengths = 0.0, self.states[0].corpus.lengths
        for count, span in enumerate(spans, 1):
            yield span
            seconds += self.context.judge.planned_seconds(lengths[span.chunks].sum() * questions)
            if seconds >= QUICK_SECONDS and count >= self.context.judge.card.in_flight:
                return
