"""What the labels themselves tell: their names, and their places in a vocabulary."""
