# A vocabulary, or a table of names -> concept tables.

from wikicast.corpus.settings import exclusion_file
from wikicast.corpus.vocabulary.editions import adds_names, reads_labels_anew


def named_in(setting):
    """As an input: the file that a corpus's setting names, if any."""
    return lambda w: getattr(CORPORA[w.corpus], setting) or []


def exclusions(wildcards):
    return exclusion_file(CORPORA[wildcards.corpus]) or []


def parsed_vocabulary(wildcards):
    """A path of its own each time: `ancient` would mark the rule's own for every job."""
    path = f"<results>/tags/{wildcards.corpus}/reading/vocabulary.parquet"
    return path if CORPORA[wildcards.corpus].vocabulary else []


def concepts_of(wildcards):
    """As an input: the concepts to learn from, or nothing for a corpus whose labels are their own names."""
    corpus = CORPORA[wildcards.corpus]
    return rules.list_concepts.output.concepts if corpus.vocabulary or corpus.label_names else []


def vocabulary_if(has_news, record):
    """As an input: the vocabulary, which reruns a job only if it has news against that job's `record`."""

    def named(wildcards):
        corpus, folder = CORPORA[wildcards.corpus], SETTINGS.results / "tags" / wildcards.corpus
        if not corpus.vocabulary:
            return []
        parsed = parsed_vocabulary(wildcards)
        is_due = has_news(
            corpus.vocabulary, corpus.encoding, folder / "reading/vocabulary.parquet", folder / record
        )
        return parsed if is_due else ancient(parsed)

    return named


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
        vocabulary=vocabulary_if(adds_names, "concepts.parquet"),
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
        encoding=lambda w: CORPORA[w.corpus].encoding,
    script:
        "../../scripts/corpus/list_concepts.py"
