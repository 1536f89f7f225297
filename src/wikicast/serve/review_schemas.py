"""The request and response bodies of the routes behind the review page."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from wikicast.corpus.feedback.store import KnownBy
from wikicast.serve.schemas import (
    MAX_SUBJECTS,
    DocumentId,
    Label,
    ProblemDetails,
    ReviewerName,
    SubjectInfo,
    Time,
)

QueueName = Literal["tagged", "missing", "doubtful"]
SheetCaution = Literal["unfamiliar", "no_tags"]
# JavaScript holds whole numbers exactly up to here.
MAX_DECISION_NUMBER = 2**53
DecisionNumber = Annotated[int, Field(ge=1, le=MAX_DECISION_NUMBER)]


class SubjectMatch(SubjectInfo):
    """A subject that a search found."""

    matched: str = Field(description="the name, notation or label that the query was found in")


class ReviewedDocument(BaseModel):
    """A document under review. Without `document_id`, its text identifies it."""

    text: str
    document_id: DocumentId | None = None
    known_by: KnownBy = Field("id", description="`text` if the id does not tell the document from others")


class DecisionRequest(ReviewedDocument):
    """A reviewer's decision on one document."""

    subjects: list[Label] = Field(max_length=MAX_SUBJECTS, description="all that the document should have")
    reviewer: ReviewerName | None = Field(None, description="who decided")
    based_on: DecisionNumber | None = Field(
        None,
        description="as the sheet gave it. If the document's decision has changed since, the answer is 409. "
        "Leave the key out to replace any decision",
    )


class SavedDecision(BaseModel):
    """The receipt for a decision."""

    number: int = Field(description="identifies the decision, for undoing it; never reused")


class CurrentDecision(SavedDecision):
    """The decision that counts for a document."""

    time: Time
    reviewer: str | None
    subjects: list[str]
    names: list[str] = Field(description="of the subjects")


class DecisionConflict(ProblemDetails):
    """Why a save was refused: the document's decision changed after the reviewer opened it."""

    decision: CurrentDecision | None = Field(description="the one that counts now; null if it was undone")


class SubjectChoice(SubjectInfo):
    """A subject that the reviewer can tick."""

    score: float | None = Field(description="its probability; null if the model did not consider it")
    words: list[str] = Field(description="the words of the text that contribute most to the score")
    selected: bool = Field(description="the decision has it; without one, the document or its tags do")
    note: Literal["accepted", "assigned", "missing", "doubtful"] | None


class ReviewSheet(BaseModel):
    """One document with the subjects to choose from, and the decision on it if there is one."""

    text: str
    document_id: str | None
    known_by: KnownBy
    choices: list[SubjectChoice]
    broader: list[SubjectInfo] = Field(
        description="the narrowest classes that are sure, where no tag in them is"
    )
    caution: SheetCaution | None = Field(
        description="the text is unlike the training documents, or else the model gives it no tag"
    )
    decision: CurrentDecision | None
    based_on: int | None = Field(description="the number of that decision; send it back when saving")


class QueueProgress(BaseModel):
    """How many of a queue's documents are decided."""

    name: QueueName
    size: int
    decided: int


class QueuePosition(BaseModel):
    """One document of a queue, and the progress of all queues."""

    queues: list[QueueProgress]
    position: int | None = Field(description="from 0; null if no document is left")
    sheet: ReviewSheet | None
    open_by: str | None = Field(None, description="another reviewer who has this document open")
