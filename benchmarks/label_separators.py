"""How often the separator between labels is detected rightly, asked about, or silently misread.

python benchmarks/label_separators.py FILE...

Each FILE is a corpus whose labels are unambiguous, such as JSON Lines, MARC or ARFF. Samples of its label
lists are joined with each separator that none of their labels contains, and then read back.
"""

import random
import sys
from collections import Counter
from itertools import islice, product
from pathlib import Path

import pandas as pd

from wikicast.corpus.readers.read import read_rows
from wikicast.corpus.readers.separators import UnclearSeparator, find_separators, split_labels
from wikicast.corpus.readers.source import DocumentSource

SIZES = (30, 300, 1500)
SEPARATORS = (None, "; ", "|", ",", ", ", " ", "#", "/")  # None is one label a cell


def outcome(label_lists, separator):
    cells = [(separator or "").join(labels) for labels in label_lists]
    try:
        marks = find_separators(Counter(cells))
    except UnclearSeparator:
        return "asked"
    return "right" if [split_labels(cell, marks) for cell in cells] == label_lists else "misread"


def main():
    rows = []
    for path in sys.argv[1:]:
        documents = islice(read_rows(DocumentSource(Path(path), labels="required")), 6000)
        label_lists = [document.labels for document in documents if document.labels]
        for size, separator in product(SIZES, SEPARATORS):
            sample = random.Random(size).sample(label_lists, min(size, len(label_lists)))
            if separator is None:
                sample = [labels[:1] for labels in sample]
            elif any((separator.strip() or " ") in label for labels in sample for label in labels):
                continue
            rows.append({"separator": repr(separator), "outcome": outcome(sample, separator)})
    table = pd.DataFrame(rows)
    print(pd.crosstab(table["separator"], table["outcome"], margins=True))


if __name__ == "__main__":
    main()
