"""Multi-label text classification by a stacked ensemble.

Training runs in stages, which `pipeline.py` lists in order:

- `vectorizers` turn the documents into feature sets, such as word counts.
- `cross_validation` decides which documents are held out from which models.
- `models` trains each member of the ensemble, and keeps its out-of-fold predictions.
- `ensemble` selects the members, learns to combine them, and fits the rule that decides the tags.

`puurula_read` holds what only the published method uses, and `evaluation` scores the result.
"""
