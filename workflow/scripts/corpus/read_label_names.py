from wikicast.io.files import write_json
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    names = {}
    if snakemake.input.source:
        from wikicast.corpus.documents import Documents
        from wikicast.corpus.vocabulary.label_names import read_label_names

        labels = Documents.load(snakemake.input.train, ["labels"]).label_uses()
        names = read_label_names(snakemake.input.source, labels, snakemake.params.encoding)
    write_json(snakemake.output.names, names)
