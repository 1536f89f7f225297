"""The state that all routes share: the served projects, their queues and their decisions."""

import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple

from fastapi import HTTPException

from wikicast.corpus.feedback.latest import LatestDecisions
from wikicast.corpus.feedback.store import FeedbackStore, NewDecision
from wikicast.errors import WikicastError
from wikicast.runtime.jobs import NOTICE, log
from wikicast.serve.access import AccessPolicy
from wikicast.serve.batching import Batcher
from wikicast.serve.leases import LeaseFile
from wikicast.serve.problems import ProblemError
from wikicast.serve.project import Project, SuggestQuery
from wikicast.serve.queues import QueueItem, ReviewQueues
from wikicast.serve.reloading import ModelWatcher
from wikicast.serve.schemas import SuggestResponse


class _DecisionCache:
    """A project's decisions, kept between requests. Other workers write to the same file."""

    def __init__(self) -> None:
        self._latest, self._lock = LatestDecisions(), threading.Lock()
        self._mentioned: set[str | bytes] = set()  # the ids and digests that any decision has
        self._last_number = 0

    def read(self, feedback: FeedbackStore | None) -> LatestDecisions:
        with self._lock:
            before = self._latest
            self._latest = before.refreshed(feedback) if feedback else LatestDecisions()
            if self._latest is not before:  # the file may be another, with earlier numbers
                self._last_number = 0
            for decision in feedback.decisions(self._last_number) if feedback else ():
                self._mentioned.update(filter(None, (decision.document_id, decision.digest)))
                self._last_number = decision.number
            return self._latest

    def count_decided(self, feedback: FeedbackStore | None, queues: Iterable[list[QueueItem]]) -> list[int]:
        """Count each queue's decided documents. Only those that some decision mentions are looked up."""
        latest, mentioned = self.read(feedback), self._mentioned
        return [
            sum(bool(latest.get(one.key)) for one in queue if not mentioned.isdisjoint(one.key))
            for queue in queues
        ]


class ProjectContext(NamedTuple):
    """A project as one request sees it. The model stays the same, even if a new one is loaded meanwhile."""

    id: str
    project: Project
    queues: ReviewQueues
    feedback: FeedbackStore | None
    leases: LeaseFile
    decision_cache: _DecisionCache
    batcher: Batcher

    def suggest(self, queries: Sequence[SuggestQuery]) -> Future[list[SuggestResponse]]:
        """Ask the model for suggestions, in one batch with those of other requests."""
        return self.batcher.submit(self.project, queries)

    def latest_decisions(self) -> LatestDecisions:
        """Return the decisions that count now."""
        return self.decision_cache.read(self.feedback)

    def check_language(self, language: str) -> None:
        """Answer 400, in Annif's words, if the vocabulary has no names in `language`."""
        if language and not self.project.subjects.has_language(language):
            raise HTTPException(400, f'language "{language[:100]}" not supported by vocabulary')

    def require_feedback(self) -> FeedbackStore:
        """Return the feedback store, or answer 403 if the server has none."""
        if not self.feedback:
            detail = (
                f"Project '{self.id}' is not configured to allow learning via API; serve it with --feedback"
            )
            raise ProblemError(403, "Learning not allowed", detail)
        return self.feedback

    def log_unknown_subjects(self, decisions: Sequence[NewDecision]) -> None:
        """Tell the operator of decided subjects that the vocabulary lacks."""
        subjects = self.project.subjects
        labels = subjects.resolve(sorted({label for decision in decisions for label in decision.labels}))
        if unknown := [label for label in labels if label not in subjects]:
            message = "%s: %d decided subjects are unknown, such as %.80r"
            log.log(NOTICE, message, self.id, len(unknown), min(unknown))


class ProjectRegistry:
    """All the served projects, by their ids. The `feedback` file must already exist."""

    def __init__(
        self, watchers: Sequence[ModelWatcher], feedback: Path | None, access: AccessPolicy, leases: LeaseFile
    ) -> None:
        self.feedback, self.access, self.leases = feedback, access, leases
        self.watchers: dict[str, ModelWatcher] = {}
        for watcher in watchers:
            if (other := self.watchers.setdefault(watcher.id, watcher)) is not watcher:
                raise WikicastError(
                    f"{other.folder} and {watcher.folder} are both the project '{watcher.id}'; "
                    "serve one of them"
                )
        self._queues = {watcher.id: ReviewQueues(watcher.folder) for watcher in watchers}
        self._decision_caches = {watcher.id: _DecisionCache() for watcher in watchers}
        self._batcher = Batcher()

    def __getitem__(self, id: str) -> ProjectContext:
        if id not in self.watchers:
            raise ProblemError(404, "Project not found", f"Project '{id}' not found")
        return ProjectContext(
            id=id,
            project=self.watchers[id].project,
            queues=self._queues[id],
            feedback=FeedbackStore(self.feedback, id, must_exist=True) if self.feedback else None,
            leases=self.leases,
            decision_cache=self._decision_caches[id],
            batcher=self._batcher,
        )
