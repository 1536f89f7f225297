# A vocabulary, or a table of names -> concept tables.
# Training takes the vocabulary as an ancient input, and reruns only for an edition with something to learn.

from wikicast.corpus.settings import exclusion_file
from wikicast.corpus.vocabulary.editions import edition_for_labels, edition_for_names


def named_in(setting):
    """As an input: the file that a corpus's setting names, if any."""
    return lambda w: getattr(CORPORA[w.corpus], setting) or []


def exclusions(wildcards):
    return exclusion_file(CORPORA[wildcards.corpus]) or []


def parsed_vocabulary(wildcards):
    return rules.read_vocabulary.output.concepts if CORPORA[wildcards.corpus].vocabulary else []


def concepts_of(wildcards):
    """As an input: the concepts to learn from, or nothing for a corpus whose labels are their own names."""
    corpus = CORPORA[wildcards.corpus]
    return rules.list_concepts.output.concepts if corpus.vocabulary or corpus.label_names else []


def edition(due, record):
    """A param that changes when `due` finds news in the vocabulary, against a job's own output."""

    def param(wildcards):
        corpus, folder = CORPORA[wildcards.corpus], SETTINGS.results / "tags" / wildcards.corpus
        parsed = folder / "reading/vocabulary.parquet"
        return corpus.vocabulary and due(corpus.vocabulary, corpus.encoding, parsed, folder / record)

    return param


rule read_vocabulary:
    """Read every concept of the vocabulary, the deprecated ones too."""
    input:
        source=named_in("vocabulary"),
    output:
        concepts="<results>/tags/{corpus}/reading/vocabulary.parquet",
    log:
        "<logs>/read_vocabulary/{corpus}.log",
    benchmark:
        "<logs>/read_vocabulary/{corpus}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 40),
        runtime=scaled(10, 0.1),
    params:
        code=code_of("corpus/read_vocabulary"),
        files=stamp_of(named_in("vocabulary")),
        encoding=lambda w: CORPORA[w.corpus].encoding,
    script:
        "../../scripts/corpus/read_vocabulary.py"


rule list_concepts:
    """List the concepts whose names are learnt from: the vocabulary's live ones, or the named labels."""
    input:
        vocabulary=ancient(parsed_vocabulary),
        label_names=named_in("label_names"),
        train="<results>/tags/{corpus}/train.parquet",
    output:
        concepts="<results>/tags/{corpus}/concepts.parquet",
    log:
        "<logs>/list_concepts/{corpus}.log",
    localrule: True
    conda:
        CONDA_ENV
    params:
        code=code_of("corpus/list_concepts"),
        files=stamp_of(named_in("label_names")),
        edition=edition(edition_for_names, "concepts.parquet"),
        encoding=lambda w: CORPORA[w.corpus].encoding,
    script:
        "../../scripts/corpus/list_concepts.py"
