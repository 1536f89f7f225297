"""Reading a community's history from any source into one table of edits."""
