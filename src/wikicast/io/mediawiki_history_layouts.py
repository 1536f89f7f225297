"""The column layouts of Wikimedia's mediawiki_history files, which have no header and change over time."""

from typing import NamedTuple


class _Layout(NamedTuple):
    """Where each group of fields starts, counting from 0."""

    entity: int
    user_id: int
    user: int
    bot: int
    anonymous: int
    temporary: int | None
    cross_wiki: int | None
    page: int
    target_blocks: int
    revision: int


# By their number of columns.
LAYOUTS = {
    70: _Layout(1, 5, 6, 12, 17, None, None, 23, 39, 52),
    74: _Layout(1, 5, 6, 12, 17, 18, None, 25, 41, 56),
    76: _Layout(1, 5, 7, 13, 18, 19, None, 26, 43, 58),
    78: _Layout(2, 6, 8, 14, 19, 20, 22, 28, 45, 60),
}


def field_positions(width: int) -> dict[str, int]:
    """Map the fields that are read to their positions, in the layout with `width` columns.

    Bots and namespaces are as they were at the time of the edit; names and titles are today's.
    """
    at = LAYOUTS[width]
    positions = {
        "site": 0,
        **{"entity": at.entity, "type": at.entity + 1, "time": at.entity + 2, "comment": at.entity + 3},
        **{"user_id": at.user_id, "user_then": at.user, "user": at.user + 1, "bot_by": at.bot},
        **{"anonymous": at.anonymous, "temporary": at.temporary, "cross_wiki": at.cross_wiki},
        **{"page": at.page, "title_then": at.page + 1, "title": at.page + 2},
        **{"namespace": at.page + 3, "namespace_now": at.page + 5},
        **{"target": at.target_blocks - 1, "target_blocks": at.target_blocks},
        **{"revision_id": at.revision, "parent_id": at.revision + 1, "minor": at.revision + 2},
        **{"hidden": at.revision + 3, "size_change": at.revision + 6, "reverted": at.revision + 12},
        "tags": at.revision + 17,
    }
    return {name: position for name, position in positions.items() if position is not None}


def describe_unknown_layout(width: int) -> str:
    """Say that files with `width` columns cannot be read, for use in a message."""
    *older, newest = LAYOUTS
    return f"has {width} columns, and this release reads {', '.join(map(str, older))} or {newest}"
