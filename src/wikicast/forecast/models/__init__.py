"""The ensemble's members. A kind is a module here with `train(matrix, rng) -> Trained`."""
