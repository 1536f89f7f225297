"""What the API takes and gives. Annif's names and types are kept; its clients ignore the other fields."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from wikicast.corpus.feedback.store import KnownBy
from wikicast.corpus.readers.labels import plain

MOST_BODY_BYTES = 20_000_000
MOST_IN_BATCH = 32
MOST_TO_LEARN = 10_000
MOST_SUBJECTS = 1_000

# Text that is stored or sent back. JSON can hold half a character, which UTF-8 cannot.
Text = Annotated[str, AfterValidator(plain)]
Time = Annotated[str, Field(json_schema_extra={"format": "date-time"})]
QueueName = Literal["tagged", "missing", "doubtful"]


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


class ApiInfo(BaseModel):
    title: str
    version: str


class Vocabulary(BaseModel):
    vocab_id: str
    languages: list[str]
    size: int
    loaded: bool = True


class VocabularyList(BaseModel):
    vocabs: list[Vocabulary]


class AcceptanceLine(BaseModel):
    """From this score up, tags were right at least `aim` of the time, on documents that were held out."""

    aim: float
    score: float


class Backend(BaseModel):
    backend_id: str


class ProjectInfo(BaseModel):
    project_id: str
    name: str
    language: str
    backend: Backend
    vocab: Vocabulary
    vocab_language: str
    is_trained: bool = True
    modification_time: Time
    metadata_fields: list[str]
    acceptance: list[AcceptanceLine]
    simulated: bool = Field(description="the model learnt from simulated documents")
    learns: bool = Field(description="the server has a feedback file")


class ProjectList(BaseModel):
    projects: list[ProjectInfo]


class Subject(BaseModel):
    uri: str = Field(description="the label as the corpus has it")
    label: str = Field(description="its name")
    notation: str | None


class Hit(Subject):
    score: float = Field(description="the chance that the subject is right")
    decided: bool = Field(description="it is one of the tags that wikicast would give")
    accepted: bool = Field(description="it is decided, and reaches the acceptance line")
    words: list[str] | None = Field(
        description="those that speak most for it, if it is decided or with `explain`"
    )


class Suggestions(BaseModel):
    results: list[Hit]
    decided: list[str] = Field(description="the tags that wikicast would give, whatever limit and threshold")
    acceptance: AcceptanceLine | None
    similar: list[str] | None = Field(description="if asked for: the ids of the nearest training documents")


class BatchSuggestions(Suggestions):
    document_id: str | None


class SuggestOptions(BaseModel):
    limit: int = Field(10, ge=0, le=2**31 - 1, description="the most subjects to give")
    threshold: float = Field(0, ge=0, le=1, description="the least score to give")
    language: str = Field("", description="of the subjects' names; default: the project's")
    explain: bool = Field(False, description="give the words of every subject, not only of the decided ones")
    similar: bool = Field(False, description="name similar training documents; needs the right to read them")


class SuggestForm(SuggestOptions):
    """A field `metadata_NAME` is read if NAME is one of the project's `metadata_fields`."""

    text: str


class BatchDocument(BaseModel):
    text: str
    document_id: Text | None = None
    metadata: dict[str, str] = Field({}, fail_fast=True)


class Batch(BaseModel):
    documents: list[BatchDocument] = Field(max_length=MOST_IN_BATCH)


class GivenSubject(BaseModel):
    uri: str
    label: str | None = None


class IndexedDocument(BaseModel):
    """One that lacks `text` or `subjects` is skipped. Without `document_id`, it is known by its text."""

    text: str | None = None
    subjects: list[GivenSubject] | None = Field(None, max_length=MOST_SUBJECTS)
    metadata: dict[str, str] = Field({}, fail_fast=True)
    document_id: Text | int | None = None


class LanguageQuestion(BaseModel):
    text: str
    languages: list[Annotated[str, Field(min_length=2, max_length=3)]] = Field(min_length=1, max_length=5)


class DetectedLanguage(BaseModel):
    language: str | None = Field(description="null for the words that none of the languages has")
    score: float


class DetectedLanguages(BaseModel):
    results: list[DetectedLanguage]


class FoundSubject(Subject):
    matched: str = Field(description="the name, notation or label that the query was found in")


class Pasted(BaseModel):
    text: str


class NewDecision(BaseModel):
    text: str
    subjects: list[str] = Field(max_length=MOST_SUBJECTS, description="all that the document should have")
    document_id: Text | None = None
    known_by: KnownBy = "id"


class Saved(BaseModel):
    number: int = Field(description="to undo it by")


class StandingDecision(Saved):
    time: Time
    subjects: list[str]


class Choice(Subject):
    score: float | None = Field(description="null if the model did not consider it")
    words: list[str]
    selected: bool = Field(description="the decision has it; without one, the document or its tags do")
    note: Literal["accepted", "assigned", "missing", "doubtful"] | None


class Sheet(BaseModel):
    """One document, ready to be decided."""

    text: str
    document_id: str | None
    known_by: KnownBy
    choices: list[Choice]
    decision: StandingDecision | None


class Progress(BaseModel):
    name: QueueName
    size: int
    decided: int


class QueuePlace(BaseModel):
    queues: list[Progress]
    position: int | None = Field(description="from 0; null if no document is left")
    sheet: Sheet | None


class ProjectHealth(BaseModel):
    project_id: str
    modification_time: Time
    current: bool = Field(description="false while the folder's model is missing, damaged or not yet loaded")


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    projects: list[ProjectHealth]
