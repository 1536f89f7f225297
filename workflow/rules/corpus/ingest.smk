# Sources -> document tables and corpus.json.

from functools import cache

from wikicast.corpus.feedback.store import watched_feedback
from wikicast.corpus.settings import mulan_labels


def named_in(setting):
    """As an input: the file that a corpus's setting names, if any."""
    return lambda w: getattr(CORPORA[w.corpus], setting) or []


def arff_labels(wildcards):
    return mulan_labels(CORPORA[wildcards.corpus].train, CORPORA[wildcards.corpus])


@cache
def feedback_of(corpus):
    """A param and not an input: the file may not exist yet, and it holds other corpora's decisions too."""
    path = CORPORA[corpus].feedback
    return path and or_stop(lambda path: watched_feedback(path, corpus, warn=logger.warning), path)


if IS_DEMO:

    rule simulate_corpus:
        """Invent the demo's documents."""
        output:
            train="<results>/tags/demo/simulated/train.jsonl",
            predict="<results>/tags/demo/simulated/predict.jsonl",
        log:
            "<logs>/simulate_corpus/demo.log",
        localrule: True
        conda:
            CONDA_ENV
        params:
            code=code_of("corpus/simulate_corpus"),
            seed=SEED,
        script:
            "../../scripts/corpus/simulate_corpus.py"


rule read_train:
    """Read the documents to learn from; set aside those held out or without labels."""
    input:
        source=named_in("train"),
        arff_labels=arff_labels,
    output:
        table="<results>/tags/{corpus}/train.parquet",
        set_aside="<results>/tags/{corpus}/reading/set_aside.parquet",
        summary="<results>/tags/{corpus}/reading/train.json",
    log:
        "<logs>/read_train/{corpus}.log",
    benchmark:
        "<logs>/read_train/{corpus}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 40),
        runtime=scaled(10, 0.5),
    params:
        code=code_of("corpus/read_train", "corpus/readers/*.json"),
        files=stamp_of(named_in("train"), arff_labels),
        reading=lambda w: CORPORA[w.corpus].reading(),
        preparing=lambda w: CORPORA[w.corpus].preparing(),
        seed=lambda w: SEED if CORPORA[w.corpus].test_share else 0,
        feedback=lambda w: feedback_of(w.corpus),
    script:
        "../../scripts/corpus/read_train.py"


rule read_predict:
    """Read the documents to tag, or else take those set aside from training, and count all that was read."""
    input:
        source=named_in("predict"),
        set_aside=rules.read_train.output.set_aside,
        train=rules.read_train.output.table,
        summary=rules.read_train.output.summary,
    output:
        table="<results>/tags/{corpus}/predict.parquet",
        summary="<results>/tags/{corpus}/corpus.json",
    log:
        "<logs>/read_predict/{corpus}.log",
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1500, 8, of="train"),
        runtime=scaled(10, 0.5),
    params:
        code=code_of("corpus/read_predict", "corpus/readers/*.json"),
        files=stamp_of(named_in("predict")),
        reading=lambda w: CORPORA[w.corpus].reading(),
        preparing=lambda w: CORPORA[w.corpus].preparing(),
        feedback=lambda w: feedback_of(w.corpus),
        first_id=lambda w: CORPORA[w.corpus].first_id,
        simulated=lambda w: CORPORA[w.corpus].simulated,
    script:
        "../../scripts/corpus/read_predict.py"


def label_names_of(wildcards):
    """As an input: label_names.json, or nothing for a corpus that has no such table."""
    return rules.read_label_names.output.names if CORPORA[wildcards.corpus].label_names else []


def concepts_of(wildcards):
    """As an input: the concept table, or nothing for a corpus whose labels are their own names."""
    return rules.read_label_names.output.concepts if CORPORA[wildcards.corpus].label_names else []


rule read_label_names:
    """Read the optional table of the labels' names."""
    input:
        source=named_in("label_names"),
        train=rules.read_train.output.table,
    output:
        names="<results>/tags/{corpus}/label_names.json",
        concepts="<results>/tags/{corpus}/concepts.parquet",
    log:
        "<logs>/read_label_names/{corpus}.log",
    localrule: True
    conda:
        CONDA_ENV
    params:
        code=code_of("corpus/read_label_names"),
        files=stamp_of(named_in("label_names")),
        encoding=lambda w: CORPORA[w.corpus].encoding,
    script:
        "../../scripts/corpus/read_label_names.py"
