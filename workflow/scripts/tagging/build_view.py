from wikicast.corpus.documents import Documents
from wikicast.io.storage import load, save
from wikicast.runtime.jobs import logged
from wikicast.tagging.vectorizers.build import build_view

with logged(snakemake.log[0]):
    words = load(snakemake.input.words) if snakemake.input.words else None
    view, counts = build_view(snakemake.params.plan, Documents.load(snakemake.input.train), words)
    save(snakemake.output.view, view)
    save(snakemake.output.counts, counts)
