from wikicast.corpus.documents import Documents
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.io.storage import load, save
from wikicast.runtime.jobs import logged
from wikicast.tagging.ensemble.combine import combine_members
from wikicast.tagging.models.lexical.model import learn_names

with logged(snakemake.log[0]):
    given, plan, naming = snakemake.input, snakemake.params.plan, None
    segments, concepts = load(given.segments), Concepts.load(given.concepts) if given.concepts else None
    if plan.names:
        naming = learn_names(Documents.load(given.train), segments, concepts)
    heldout = list(map(load, given.auditions)), load(given.words), segments
    save(snakemake.output.combination, combine_members(*heldout, plan, snakemake.threads, naming))
