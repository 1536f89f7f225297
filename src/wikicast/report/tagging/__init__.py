"""The tagger's report."""
