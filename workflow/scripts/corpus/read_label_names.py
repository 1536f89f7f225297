from wikicast.corpus.documents import Documents
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.label_names import read_label_names
from wikicast.io.files import write_json
from wikicast.runtime.jobs import logged, never_import

never_import("pandas")
with logged(snakemake.log[0]):
    labels = Documents.load(snakemake.input.train, ["labels"]).label_uses()
    names = read_label_names(snakemake.input.source, labels, snakemake.params.encoding)
    write_json(snakemake.output.names, names)
    Concepts.named(names).save(snakemake.output.concepts)
