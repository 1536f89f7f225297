"""Statistics that both halves use."""
