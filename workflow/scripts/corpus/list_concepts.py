from wikicast.corpus.documents import Documents
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.read import read_label_names
from wikicast.runtime.jobs import logged, never_import

never_import("pandas")
with logged(snakemake.log[0]):
    given = snakemake.input
    if given.vocabulary:
        concepts = Concepts.load(given.vocabulary).live()
    else:
        labels = Documents.load(given.train, ["labels"]).label_counts()
        concepts = read_label_names(given.label_names, labels, snakemake.params.encoding)
    concepts.save(snakemake.output.concepts)
