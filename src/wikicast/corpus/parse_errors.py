"""Turn the errors of XML, JSON and RDF parsers into a line for the user."""

_MAX_CHARACTERS = 300


def parser_message(error: Exception) -> str:
    """Return a parser's message on one line. ijson's may be bytes, with the text near the fault below it."""
    message = error.args[0] if error.args and not isinstance(error, UnicodeError) else error
    text = message.decode(errors="replace") if isinstance(message, bytes) else str(message)
    return " ".join(text.partition("(right here)")[0].split())[:_MAX_CHARACTERS]
