"""The index of communities: the figures that set them side by side, and what moved since the last run."""
