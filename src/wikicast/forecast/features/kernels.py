"""Numba kernels for the features: the sums and searches over each editor's edits.

In all of them, the edits of sample i are `starts[i]:stops[i]` of the timeline's arrays. They are small, and
leave all other arithmetic to `compute.py`, since a new machine compiles them while its user waits.
"""

import numpy as np

from wikicast.runtime.kernels import inplace_kernel

# Numba's cache would not notice a change to a constant of another file.
_DAY = 86_400
FINE_BITS = 8


@inplace_kernel
def fill_positions(
    out: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    spans: np.ndarray,
    times: np.ndarray,
    moments: np.ndarray,
) -> None:
    """Fill `out` (moments x samples) with the position of the first edit at or after each moment.

    `spans` has the times of each sample's first and last edit.
    """
    for sample in range(len(starts)):
        for index in range(len(moments)):
            low, high, moment = starts[sample], stops[sample], moments[index]
            # Most editors came and went on one side of any moment, and their edits need not be read.
            low = high if spans[sample, 1] < moment else low
            high = low if spans[sample, 0] >= moment else high
            while low < high:
                middle = (low + high) >> 1
                is_before = times[np.uint64(middle)] < moment
                low, high = middle + 1 if is_before else low, high if is_before else middle
            out[index, sample] = low


@inplace_kernel
def sum_ages(
    decayed: np.ndarray,
    moments: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    times: np.ndarray,
    end: int,
    by_day: np.ndarray,
    by_coarse: np.ndarray,
    by_fine: np.ndarray,
) -> None:
    """Add each edit's weight to `decayed` (samples x half-lives), and fill `moments` (2 x samples).

    Those are the mean and the variance of the edits' ages, in seconds. A weight, 2 ** -(age / half-life),
    factors into whole days and two parts of the seconds, so three lookups replace each exp.
    """
    for sample in range(len(starts)):
        start, stop, total = np.uint64(starts[sample]), np.uint64(stops[sample]), 0
        for position in range(start, stop):
            age = np.uint64(end - times[position])
            day, seconds = age // np.uint64(_DAY), age % np.uint64(_DAY)
            coarse, fine = seconds >> np.uint64(FINE_BITS), np.uint8(seconds)
            for life in range(decayed.shape[1]):
                decayed[sample, life] += by_day[day, life] * by_coarse[coarse, life] * by_fine[fine, life]
            total += end - times[position]
        mean, squares = total / (stop - start), 0.0
        for position in range(start, stop):
            deviation = end - times[position] - mean
            squares += deviation * deviation
        moments[0, sample], moments[1, sample] = mean, squares / (stop - start)


@inplace_kernel
def count_below(
    out: np.ndarray, starts: np.ndarray, stops: np.ndarray, values: np.ndarray, limits: np.ndarray
) -> None:
    """Count the `values` of each sample's edits that are below that sample's limit."""
    for sample in range(len(starts)):
        count = 0
        for position in range(np.uint64(starts[sample]), np.uint64(stops[sample])):
            count += values[position] < limits[sample]
        out[sample] = count


@inplace_kernel
def sum_flags(
    out: np.ndarray, starts: np.ndarray, stops: np.ndarray, flags: np.ndarray, comment_length: np.ndarray
) -> None:
    """Add each bit of the edits' `flags` to a column of `out`, and their comments' lengths to its last."""
    bits = out.shape[1] - 1
    for sample in range(len(starts)):
        start, stop = np.uint64(starts[sample]), np.uint64(stops[sample])
        for bit in range(bits if stop > start else 0):
            count = 0
            for position in range(start, stop):
                count += (flags[position] >> bit) & 1
            out[sample, bit] = count
        for position in range(start, stop):
            out[sample, bits] += comment_length[position]


@inplace_kernel
def sum_periods(
    sums: np.ndarray,
    latest: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    times: np.ndarray,
    end: int,
    length: int,
    terms: np.ndarray,
    logs: np.ndarray,
) -> None:
    """Sum over each sample's active periods, which are `length` days long and are counted back from `end`.

    A period is known by the days from its end to `end`. Its row of `terms` is added to `sums[sample, 0]`,
    and times log1p of its edits to `sums[sample, 1]`. `logs` holds log1p of the first whole numbers.
    `latest[sample]` gets the longest gap between periods, and then the latest periods, as many as fit.
    """
    for sample in range(len(starts)):
        position, rank, previous = stops[sample], 1, 0
        while position > starts[sample]:
            period = (end - 1 - times[position - 1]) // (length * _DAY) * length
            opening, stop = end - (period + length) * _DAY, position
            while position > starts[sample] and times[np.uint64(position - 1)] >= opening:
                position -= 1
            log_edits = logs[stop - position] if stop - position < len(logs) else np.log1p(stop - position)
            for term in range(terms.shape[1]):
                sums[sample, 0, term] += terms[period, term]
                sums[sample, 1, term] += terms[period, term] * log_edits
            if rank > 1 and period - previous > latest[sample, 0]:
                latest[sample, 0] = period - previous
            if rank < latest.shape[1]:
                latest[sample, rank] = period
            rank, previous = rank + 1, period
