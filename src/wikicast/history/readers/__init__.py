"""A reader for each kind of file that holds edits or blocks."""
