from pathlib import Path

from wikicast.history.combine import combine
from wikicast.history.settings import Selection, parse_moment
from wikicast.runtime.jobs import logged, never_import

never_import("pandas")
with logged(snakemake.log[0]):
    folder, params = Path(snakemake.output.summary).parent, snakemake.params
    cutoff = params.cutoff and parse_moment(params.cutoff)
    combine(snakemake.input.parts, folder, Selection(**params.selection), cutoff)
