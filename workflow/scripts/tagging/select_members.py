from wikicast.io.files import write_json
from wikicast.io.storage import load
from wikicast.runtime.jobs import logged
from wikicast.tagging.combine.ensemble import penalties
from wikicast.tagging.combine.selection import contributions, select

with logged(snakemake.log[0]):
    settings, members = snakemake.params.settings, snakemake.input.members
    worth = load(snakemake.input.evidence).worth
    kept = select(
        worth,
        penalties(settings["method"], members, settings["size_penalty"]),
        restarts=settings["selection_restarts"],
        steps=settings["selection_steps"],
        seed=snakemake.params.seed,
        threads=snakemake.threads,
    )
    write_json(
        snakemake.output.selection, {"kept": kept, "contributions": contributions(worth, kept, len(members))}
    )
