"""The request and response bodies of Annif's API, and the server's limits on them.

Annif's field names and types are kept; its clients ignore the other fields.
"""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from wikicast.corpus.limits import MAX_ID_CHARACTERS, MAX_LABEL_CHARACTERS, check_length
from wikicast.corpus.readers.labels import cell_to_text, clean_label

MAX_BODY_BYTES = 20_000_000
MAX_BATCH_DOCUMENTS = 32
MAX_LEARN_DOCUMENTS = 10_000
MAX_SUBJECTS = 1_000
MAX_REVIEWER_CHARACTERS = 100


def _clean_label(given: str) -> str:
    """Clean a label as the corpus readers do. That can lengthen it, and training would then refuse it."""
    label = clean_label(given)
    check_length(label, MAX_LABEL_CHARACTERS, "label")
    return label


# JSON can hold half of a surrogate pair, which UTF-8 cannot store or send back.
_VALID_UNICODE = BeforeValidator(lambda value: cell_to_text(value) if isinstance(value, str) else value)
Label = Annotated[str, Field(max_length=MAX_LABEL_CHARACTERS), _VALID_UNICODE, AfterValidator(_clean_label)]
DocumentId = Annotated[str, Field(max_length=MAX_ID_CHARACTERS), _VALID_UNICODE]
ReviewerName = Annotated[
    str, Field(max_length=MAX_REVIEWER_CHARACTERS), _VALID_UNICODE, AfterValidator(str.strip)
]
Time = Annotated[str, Field(json_schema_extra={"format": "date-time"})]


class ProblemDetails(BaseModel):
    """An error, as RFC 9457 describes it."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str


class ApiInfo(BaseModel):
    """The server's name and version."""

    title: str
    version: str


class VocabularyInfo(BaseModel):
    """A project's vocabulary."""

    vocab_id: str
    languages: list[str]
    size: int
    loaded: bool = True


class VocabularyList(BaseModel):
    """The vocabularies of all projects."""

    vocabs: list[VocabularyInfo]


class AcceptanceInfo(BaseModel):
    """An auto-accept threshold: tags with at least this `score` had precision `aim` on held-out documents."""

    aim: float
    score: float


class BackendInfo(BaseModel):
    """The method that a project's model was trained with."""

    backend_id: str


class ProjectInfo(BaseModel):
    """A served model."""

    project_id: str
    name: str
    language: str
    backend: BackendInfo
    vocab: VocabularyInfo
    vocab_language: str
    is_trained: bool = True
    modification_time: Time
    metadata_fields: list[str]
    acceptance: list[AcceptanceInfo]
    simulated: bool = Field(description="the model was trained on simulated documents")
    learns: bool = Field(description="the server has a feedback file")


class ProjectList(BaseModel):
    """All served models."""

    projects: list[ProjectInfo]


class SubjectInfo(BaseModel):
    """A subject of the vocabulary."""

    uri: str = Field(description="the label as the corpus has it")
    label: str = Field(description="its name")
    notation: str | None


class SubjectSuggestion(SubjectInfo):
    """A subject that the model suggests for a text."""

    score: float = Field(description="the calibrated probability that the subject is right")
    decided: bool = Field(description="it is one of the tags that wikicast would give")
    accepted: bool = Field(description="it is decided, and reaches the auto-accept threshold")
    words: list[str] | None = Field(
        description="the words that contribute most to the score, if it is decided or with `explain`"
    )


class SuggestResponse(BaseModel):
    """The suggestions for one text, best first."""

    results: list[SubjectSuggestion]
    decided: list[str] = Field(description="the tags that wikicast would give, whatever limit and threshold")
    broader: list[SubjectInfo] = Field(
        description="the narrowest classes that are sure, where no tag in them is"
    )
    unfamiliar: bool = Field(description="the text is unlike the training documents, so no tag is accepted")
    acceptance: AcceptanceInfo | None
    similar: list[str] | None = Field(description="if asked for: the ids of the nearest training documents")


class BatchSuggestResponse(SuggestResponse):
    """The suggestions for one document of a batch."""

    document_id: str | None


class SuggestOptions(BaseModel):
    """Which suggestions to return, and what to return with them."""

    limit: int = Field(10, ge=0, le=2**31 - 1, description="the largest number of subjects to return")
    threshold: float = Field(0, ge=0, le=1, description="the lowest score to return")
    language: str = Field("", description="of the subjects' names; default: the project's")
    explain: bool = Field(False, description="give the words of every subject, not only of the decided ones")
    similar: bool = Field(False, description="name similar training documents; needs the token")


class SuggestForm(SuggestOptions):
    """A text to tag. A field `metadata_NAME` is read if NAME is one of the project's `metadata_fields`."""

    text: str


class BatchDocument(BaseModel):
    """One document of a batch to tag."""

    text: str
    document_id: DocumentId | None = None
    metadata: dict[str, str] = Field({}, fail_fast=True)


class BatchRequest(BaseModel):
    """Several documents to tag."""

    documents: list[BatchDocument] = Field(max_length=MAX_BATCH_DOCUMENTS)


class AssignedSubject(BaseModel):
    """A subject of a document to learn from. Only `uri` is read."""

    uri: Label
    label: str | None = None


class IndexedDocument(BaseModel):
    """A document to learn from. One that lacks `text` or `subjects` is skipped.

    Without `document_id`, its text identifies it.
    """

    text: str | None = None
    subjects: list[AssignedSubject] | None = Field(None, max_length=MAX_SUBJECTS)
    metadata: dict[str, str] = Field({}, fail_fast=True)
    document_id: DocumentId | int | None = None


class DetectLanguageRequest(BaseModel):
    """A text, and the codes of the languages that it may be in."""

    text: str
    languages: list[Annotated[str, Field(min_length=2, max_length=3)]] = Field(min_length=1, max_length=5)


class DetectedLanguage(BaseModel):
    """The share of a text's words that belong to one language."""

    language: str | None = Field(description="null for the words that none of the languages has")
    score: float


class DetectedLanguages(BaseModel):
    """The candidate languages, likeliest first."""

    results: list[DetectedLanguage]


class ProjectHealth(BaseModel):
    """Whether a project serves the model that is in its folder."""

    project_id: str
    modification_time: Time
    current: bool = Field(description="false while the folder's model is missing, damaged or not yet loaded")


class ServerHealth(BaseModel):
    """The state of the server."""

    status: Literal["ok"] = "ok"
    projects: list[ProjectHealth]
