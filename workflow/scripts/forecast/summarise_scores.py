import pandas as pd

from wikicast.forecast.evaluate.metrics import metrics
from wikicast.io.files import write_json
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    forecast, *backtests = map(pd.read_parquet, [snakemake.input.forecast, *snakemake.input.backtests])
    write_json(
        snakemake.output.metrics,
        metrics(forecast, backtests, snakemake.params.seed, **snakemake.params.about),
    )
