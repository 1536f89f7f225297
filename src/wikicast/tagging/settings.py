"""The settings of the config's `tagging` section, which are also keywords of `Tagger`."""

from pathlib import PurePath
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from wikicast.runtime.settings import Settings
from wikicast.tagging.methods import METHODS
from wikicast.tagging.plan import Aim


class TaggingSettings(Settings):
    """How a tagger is trained."""

    method: Literal["stack", "puurula-read"] = Field(
        "stack", description="or puurula-read, the published method"
    )
    aim: Aim = Field("mean", description="stack: the F1 to maximise; mean, micro or macro")
    max_labels: int | None = Field(
        None, ge=1, description="the most tags that a document gets; 1 gives each one class"
    )
    fast: bool = Field(False, description="stack: two members and three folds, unless set below")
    explain: bool = Field(False, description="add each tag's driving words, and similar training documents")
    embeddings: str | None = Field(
        None,
        min_length=1,
        description="stack: a sentence model's folder, or its name on Hugging Face to download",
    )
    embedding_tokens: int = Field(48, ge=8, le=8192, description="how much of each text that model reads")
    classifiers: int | None = Field(
        None, ge=1, le=999, description="the size of the pool; default: 10 for stack, 24 for puurula-read"
    )
    folds: int | None = Field(None, ge=2, le=20, description="stack: for out-of-fold scores; default: 5")
    refit: bool = Field(True, description="puurula-read: train searched members again on every document")
    search_iterations: int = Field(3, ge=0, description="puurula-read: rounds of each parameter search")
    search_batch: int = Field(3, ge=1, description="puurula-read: points tried in each round")
    search_documents: int | None = Field(
        4000, ge=100, description="puurula-read: the most documents that a search trains on; null for all"
    )
    member_documents: int | None = Field(
        15000, ge=100, description="the most documents that a costly member trains on; null for all"
    )
    member_entries: int | None = Field(
        60_000_000,
        ge=100_000,
        description="the most term counts, in a 300th as many documents, for one member; null for all",
    )
    label_groups: int | None = Field(
        12, ge=2, description="the most links in a chain, or groups in RAkEL; null for any number"
    )
    topic_tokens: int | None = Field(
        400_000, ge=1000, description="the most words that a topic model is sampled on; null for all"
    )
    topic_sweeps: int = Field(40, ge=1, description="Gibbs sweeps for each topic model")
    selection_restarts: int = Field(4, ge=0, description="tabu searches for the members; 0 keeps them all")
    selection_steps: int = Field(30, ge=1, description="the most steps in each tabu search")
    size_penalty: float = Field(0.0003, ge=0, description="what a member must add to be kept")
    top_share: float = Field(
        0.5, gt=0, lt=1, description="puurula-read: give the labels above this share of the top score"
    )

    @field_validator("embeddings", mode="before")
    @classmethod
    def _path_to_text(cls, value: object) -> object:
        return str(value) if isinstance(value, PurePath) else value

    @model_validator(mode="after")
    def _check_against_method(self) -> Self:
        method = METHODS[self.method]
        if (method.decides_by_top_share and self.aim != "mean") or (self.fast and not method.fast):
            raise ValueError(f"'aim' and 'fast' need 'method: stack'; {self.method} aims at mean F1")
        if self.embeddings and not method.uses_names:
            raise ValueError("'embeddings' needs 'method: stack'")
        return self
