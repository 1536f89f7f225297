"""Read labelled documents from files of any supported format into one document table."""
