from wikicast.io.files import write_json
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    names = {}
    if snakemake.input.source:
        from wikicast.corpus.documents import Documents
        from wikicast.corpus.vocabulary.label_names import read_label_names

        assigned = Documents.load(snakemake.input.train, ["labels"]).labels
        names = read_label_names(snakemake.input.source, {label for labels in assigned for label in labels})
    write_json(snakemake.output.names, names)
