"""`wikicast serve`: Annif's API and the review page, over saved tagging models."""
