from wikicast.forecast.features.matrix import build_matrix, refuse_too_short
from wikicast.forecast.features.samples import Samples
from wikicast.forecast.prior.network import find_prior
from wikicast.forecast.timeline.editors import listed_features
from wikicast.forecast.timeline.record import Timeline
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    files, params = snakemake.input, snakemake.params
    wanted = None
    if files.wanted:
        wanted = listed_features(Timeline.load(files.timeline[0]), Samples.load(files.wanted), params.editors)
    matrix = build_matrix(
        files.offsets, find_prior(params.prior), seed=params.seed, wanted=wanted, **params.settings
    )
    if not snakemake.wildcards.fit:
        refuse_too_short(snakemake.wildcards.community, matrix, Samples.load(files.offsets[0]))
    matrix.save(snakemake.output.matrix)
