"""A reader for each kind of file that holds documents."""
