"""How good the tags are, and which training labels look wrong."""
