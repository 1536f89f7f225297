"""Reducing an edit summary to its length, and whether software wrote it."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

# MediaWiki's own summaries start with an arrow on Wikimedia's wikis, in most languages; the rest are English.
_STOCK_SUMMARY = "^(" + "|".join(
    [
        r"(\[\[[^\]]*\|)?←",
        r"(Created page with|Replaced content with|Replacing page with|New page:) ",
        r"(Created blank page|Blanked the page|Removing all content from page)$",
        r"(Redirected page to|Redirecting to|Removed redirect to|Changed redirect target from) \[\[",
        r"(Undo|Undid) revision (\d|\[\[)",
        r"Reverted (\d+ )?edits? by ",
        r"([^\[]* )?moved (page )?\[\[.*\]\] to \[\[",
        r"(Protected|Changed protection (level|settings) for|Removed protection from) \"?\[\[",
        r"/\* wb[a-z]+[-:]",
        r'Revert "',
    ]
) + ")"  # fmt: skip
_SOFTWARE_TAG = (
    r"(?i)(^|[,|;])\s*(mw-(new-redirect|removed-redirect|changed-redirect-target|blank|replace|rollback|undo"
    r"|contentmodelchange)|awb|huggle|twinkle|stiki|hotcat|wpcleaner)\s*($|[,|;])"
)


def comment_columns(comments: Any, tags: Any = None, language: str | None = None) -> dict[str, pa.Array]:
    """Compute `comment_length` and `is_auto` from summaries (null if hidden) and comma-joined tags.

    MediaWiki's stock summaries count as well as tags, because edits that were imported or made before 2017
    have no tags. Only the English ones are known, so in another `language` `is_auto` is null for the rest.
    """
    comments = pa.array(comments, pa.string())
    is_auto = pc.match_substring_regex(comments, _STOCK_SUMMARY)
    if language and language.partition("-")[0] not in ("en", "simple"):
        is_auto = pc.if_else(pc.or_(is_auto, pc.equal(comments, "")), is_auto, None)
    if tags is not None:
        distinct = pa.array(tags, pa.string()).fill_null("").dictionary_encode()
        tagged = pc.match_substring_regex(distinct.dictionary, _SOFTWARE_TAG).take(distinct.indices)
        is_auto = pc.or_kleene(is_auto, tagged)
    return {"comment_length": pc.utf8_length(comments), "is_auto": is_auto}
