"""The concepts that labels stand for: their files, their names, and which of them may be given."""
