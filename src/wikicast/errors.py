"""The error that users see."""


class WikicastError(Exception):
    """A problem the user can fix. The message names the file, the place and the remedy."""


class StaleHistoryError(WikicastError):
    """A history ends so long before the cutoff that it must be out of date."""
