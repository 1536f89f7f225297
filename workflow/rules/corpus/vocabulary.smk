# A vocabulary, or a table of names -> concept tables.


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
        vocabulary=parsed_vocabulary,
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
