"""The steps that only Keith Herring's method has (2nd in the 2011 Wikipedia Participation Challenge).

- `bias_correction`: resampling to the contest's share of quitters.
- `weights`: the sequential solve for the weight of each tree.
- `importance`: permutation importance as the mean over the surviving trees, each out of bag.
- `submission`: the contest's file format.

The default method shares his features (`features.definition.PUBLISHED`), his randomised trees
(`models.trees`) and his quadratic programme (`ensemble.simplex`). The preset is `methods.METHODS["herring"]`.
"""
