from wikicast.corpus.documents import Documents
from wikicast.io.storage import load, save
from wikicast.runtime.jobs import logged
from wikicast.tagging.views.build import fit_view

with logged(snakemake.log[0]):
    documents = Documents.load(snakemake.input.train)
    words = load(snakemake.input.words) if snakemake.input.words else None
    view = fit_view(snakemake.wildcards.view, documents, words, **snakemake.params.options)
    save(snakemake.output.view, view)
    save(snakemake.output.counts, view.transform(documents, words))
