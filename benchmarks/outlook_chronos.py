"""Chronos-2's zero-shot forecasts of the outlook's cases, for `benchmarks/outlook.py cases --chronos FILE`.

pip install chronos-forecasting
python benchmarks/outlook_chronos.py chronos.csv

The model reads seven monthly series of a community together, on log1p. It needs no part of wikicast.
"""

import argparse

import numpy as np
import pandas as pd
import torch
from chronos import Chronos2Pipeline
from histories import human_edits
from outlook_cases import MEASURES, PATHS, monthly_counts, read_outlook_cases

QUANTILES = {"low": 0.1, "value": 0.5, "high": 0.9}


def forecast_cases():
    pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    for name, cases in read_outlook_cases().groupby("history"):
        logs = np.log1p(monthly_counts(human_edits(PATHS[name])))
        contexts = [logs[: pd.Period(cutoff, "M") - 1].to_numpy(np.float32).T for cutoff in cases["cutoff"]]
        forecasts, _ = pipeline.predict_quantiles(
            list(map(torch.tensor, contexts)), prediction_length=12, quantile_levels=list(QUANTILES.values())
        )
        for cutoff, forecast in zip(cases["cutoff"], forecasts, strict=True):
            counts = np.expm1(forecast[: len(MEASURES)].numpy().clip(min=0))  # measures x months x quantiles
            rows = counts.transpose(1, 0, 2).reshape(-1, len(QUANTILES))
            yield pd.DataFrame(rows, columns=list(QUANTILES)).assign(history=name, cutoff=cutoff)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", help="a CSV file, with a row for each month and measure of each case")
    pd.concat(forecast_cases()).to_csv(parser.parse_args().output, index=False)
