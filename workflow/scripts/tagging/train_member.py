from wikicast.io.storage import load, save
from wikicast.runtime.jobs import logged
from wikicast.tagging.models.base import learner_named
from wikicast.tagging.models.member import train_member

with logged(snakemake.log[0]):
    given, segments = snakemake.input, load(snakemake.input.segments)
    recipe = snakemake.params.recipe.suited(segments.many_labels)
    names = load(given.captions) if given.captions else None
    if names is None and learner_named(recipe.learner).named:
        from wikicast.corpus.vocabulary.concepts import Concepts
        from wikicast.tagging.models.lexical.label_table import catalogue_of

        names = catalogue_of(segments.labels, Concepts.load(given.concepts) if given.concepts else None).grams
    member, audition = train_member(recipe, load(given.counts), segments, names)
    save(snakemake.output.member, member)
    save(snakemake.output.audition, audition)
