"""Feature extraction: from a timeline to samples, and from samples to one training matrix."""
