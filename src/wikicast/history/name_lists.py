"""Reading the settings that hold a list of names, or the path of a file with one."""

from typing import Any

USER_TITLES = ("user", "user_name", "name", "editor", "account", "bot", "user_id")
PAGE_TITLES = ("title", "page_title", "page", "article", "path", "page_id")


def with_lists_read(options: dict[str, Any]) -> dict[str, Any]:
    """Replace each file of names in the settings by its names, so that a saved model needs no file."""
    titles = {"bots": USER_TITLES, "humans": USER_TITLES, "pages": PAGE_TITLES}
    files = [key for key in titles if isinstance(options[key], str)]
    if not files:
        return options
    from wikicast.io.tables import read_names

    return options | {key: read_names(options[key], titles[key]) for key in files}
