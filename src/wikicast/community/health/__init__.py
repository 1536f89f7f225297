"""Monthly counts, retention and concentration of a community."""
