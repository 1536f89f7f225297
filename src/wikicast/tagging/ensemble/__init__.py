"""Select the members, stack their out-of-fold predictions, and fit the rule that decides the tags."""
