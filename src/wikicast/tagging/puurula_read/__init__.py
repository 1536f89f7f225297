"""What only the method `puurula-read` uses.

The method is that of Antti Puurula and Jesse Read, "Kaggle WISE2014: 2nd-place Solution" (2014).

- `splits`: the base, development and ensemble parts of the training documents.
- `pool`: its members. `mixture` and `linear_chain` are models that only they use.
- `search`: Gaussian random search for their hyperparameters.
- `voting`: feature-weighted linear stacking.
- `decision`: a threshold on each document's top score.

The rest is shared with the method `stack`: count recovery, word pairs and topic models (`vectorizers`), the
other learners and the problem transformations (`models`), and random members and tabu search (`ensemble`).
"""
