from pathlib import Path

import pandas as pd

from wikicast.forecast.evaluate.backtest import score_fit
from wikicast.forecast.evaluate.metrics import metrics
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.model import Model
from wikicast.forecast.timeline.cutoff import edits_after
from wikicast.forecast.timeline.record import Timeline
from wikicast.io.files import atomic
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]), atomic(snakemake.output.scored) as draft:
    files, params = snakemake.input, snakemake.params
    model, timeline = Model.load(files.model), Timeline.load(files.timeline)
    later = edits_after(Path(files.edits).parent, timeline, model.horizon_days)
    scored = score_fit(model, TrainingMatrix.load(files.matrix), timeline, params.editors, params.seed, later)
    scored.to_parquet(draft, index=False)
    backtests = pd.read_parquet(files.backtests)
    metrics(scored, backtests, params.seed, **model.labels()).save(snakemake.output.metrics)
