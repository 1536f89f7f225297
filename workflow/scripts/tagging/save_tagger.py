from wikicast.corpus.documents import Documents
from wikicast.io.files import read_json, write_json
from wikicast.io.storage import load
from wikicast.runtime.jobs import logged
from wikicast.tagging.combine import assemble
from wikicast.tagging.members.pool import Recipe

with logged(snakemake.log[0]):
    given, params = snakemake.input, snakemake.params
    recipes = [Recipe(**recipe) for recipe in params.recipes]
    segments, combined, selection = load(given.segments), load(given.combined), read_json(given.selection)
    decision = assemble.decide(combined, segments, **params.settings)
    about = {"method": params.settings["method"], "aim": params.settings["aim"]}

    rankings = [load(path) for path in given.heldout]
    members = assemble.describe_members(recipes, rankings, selection, combined, decision, segments)
    write_json(snakemake.output.members, about | members)
    assemble.write_heldout(
        snakemake.output.heldout, Documents.load(given.train, ["id"]).ids, combined, decision, segments
    )

    about |= {
        "simulated": params.simulated,
        "reading": params.reading,
        **assemble.describe_corpus(given.train),
    }
    assemble.save_model(
        snakemake.output.model,
        members={recipes[at].name: (recipes[at], given.members[at]) for at in selection["kept"]},
        views=dict(zip(params.views, given.views, strict=True)),
        parts={"combiner": given.combiner, "examples": given.examples},
        decision=decision,
        about=about | {"labels": segments.labels, "label_names": read_json(given.label_names)},
    )
