"""What every search of one call works with."""

from dataclasses import dataclass

from periscope.documents.corpus import Corpus
from periscope.results import Effort
from periscope.search.prober import Prober
from periscope.search.profile import Profile
from periscope.search.vectors import Vectors
from periscope.watch import Watch


@dataclass(frozen=True)
class Context:
    """The text is loaded and the judge has started."""

    corpus: Corpus
    effort: Effort
    judge: Prober
    profile: Profile
    """The judge's."""
    vectors: Vectors
    """For the leads' cues."""
    scouting: Vectors
    """For the meaning search: the same, unless a server has an embedder for it."""
    watch: Watch
    embed_seconds: int
    """As in the settings."""

    @property
    def scouts_on_server(self) -> bool:
        """Whether the meaning search has an embedder that the weights were not fitted on."""
        return self.scouting is not self.vectors

    @property
    def judges_options(self) -> bool:
        """Whether probes offer a question's options, or only ask for relevance."""
        return self.effort == "paper" or not self.profile.small
