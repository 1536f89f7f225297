from wikicast.corpus.documents import Documents
from wikicast.runtime.jobs import logged
from wikicast.tagging.model import Model
from wikicast.tagging.outputs import read_tags, write_tags
from wikicast.tagging.predict import write_predictions

with logged(snakemake.log[0]):
    made, explain = snakemake.output, snakemake.params.explain
    model = Model.load(snakemake.input.model, explain)
    write_predictions(model, Documents.batches(snakemake.input.documents), made.tags, explain)
    write_tags(made.table, read_tags(made.tags))
    write_tags(made.submission, read_tags(made.tags))
