import pandas as pd

from wikicast.forecast.outputs import write_forecast
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    write_forecast(snakemake.output.submission, pd.read_parquet(snakemake.input.table))
