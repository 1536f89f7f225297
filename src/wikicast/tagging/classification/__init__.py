"""Classifications: where no class is sure, give a broader one that is."""
