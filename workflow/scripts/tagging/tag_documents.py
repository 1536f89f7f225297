from wikicast.corpus.documents import Documents
from wikicast.runtime.jobs import logged
from wikicast.tagging.model import Model
from wikicast.tagging.predict import write_predictions

with logged(snakemake.log[0]):
    batches = Documents.batches(snakemake.input.documents)
    write_predictions(
        Model(snakemake.input.model), batches, snakemake.output.tags, **snakemake.params.settings
    )
