from pathlib import Path

from wikicast.history.combine import combine
from wikicast.history.settings import Selection, parse_moment
from wikicast.runtime.jobs import logged, never_import

never_import("pandas")
with logged(snakemake.log[0]):
    combine(
        [Path(notes).parent for notes in snakemake.input.notes],
        Path(snakemake.output.summary).parent,
        Selection(**snakemake.params.selection),
        snakemake.params.cutoff and parse_moment(snakemake.params.cutoff),
    )
