"""Identifying each edit's editor, and deciding whether they are a registered person."""

import re
from collections.abc import Collection

import pyarrow as pa

from wikicast.history.database import Database, first_row
from wikicast.history.namespaces import spaced
from wikicast.runtime.jobs import NOTICE, log

# The patterns are RE2's, and each is searched for in a name.
_ADDRESS = r"(?i)^((\d{1,3}\.){3}(\d{1,3}|xxx)|([\da-f]{1,4}:){7}[\da-f]{1,4}|[\da-f:]*::[\da-f:.]*)$"
_INVISIBLE = r"[\x{200b}\x{200e}\x{200f}\x{feff}]"
_IMPORTED = r"^[^\s<>]+>."
_TEMPORARY = r"^(~\d{4}-\d[\d-]*|~\d+|\*Unregistered \d+)$"
_BOT = (
    r"(Bot|bot|BOT)($|[^\p{Ll}\p{Lu}])|(Bot|\p{Ll}bot)\p{Lu}|(^|[^\pL])(Bot|bot|BOT)([^\pL]|$)"
    r"|^(MediaWiki (default|message delivery)|(Maintenance|Conversion|Delete page|Move page) script"
    r"|Redirect fixer|Flow talk page manager|Abuse filter|Babel AutoCreate)$"
    # Services that commit to repositories.
    r"|^(bors|homu|(?i:(github )?copilot(-swe-agent)?|git(hub|lab)[ -](actions?|ci)|actions-user|renovate"
    r"|dependabot-preview|greenkeeper(io)?|mergify|pre-commit-ci|semantic-release|release-please|allcontributors"
    r"|(hosted )?weblate|crowdin|transifex|translatewiki\.net|travis[ -]?ci|circle ?ci|cursor ?agent))$"
)
# Surnames and words that end in "bot", and any such word where it is part of a person's full name.
_NOT_BOT = (
    r"(?:[Tt]al|[Aa]b|[Cc]h?a)bot|(TAL|AB|CH?A)BOT"
    r"|(^|[^\pL])(?i:bar|bo|che|jab?|le|pou|ra|ri|sa|thi[eé]|tur)bot"
    r"|^(\p{Lu}(\p{Ll}+(-\p{Lu}\p{Ll}+)? |\. ?))+((?i:le|de|du|van|der) )*\p{Lu}\p{Ll}+bot$"
    r"|(^| )([Ll]e|[Dd]e|[Dd]u|[Vv]an( der?)?) Bot$|^(\p{Lu}\. ?)+Bot$|^Bot (van|von|de|den|der|ter) \p{Lu}"
    r"|^\p{Ll}+\.\p{Ll}+bot@"
)
# Names that a site or a tool gives to everyone who is deleted or unknown: GitHub, GitLab, Gitea, Reddit,
# Weblate, Jira, Subversion, MediaWiki, and git before it is set up.
_PLACEHOLDER = (
    r"(?i)^[\[(<]?(ghost([ _-]user)?|(deleted|removed|unknown|anonymous)[ _-]?(user|account|author)?"
    r"|(user|account)[ _-](deleted|removed)|anonymous[ _]coward|anonyme?|an[oó]nimo|no[ _]?author|nobody"
    r"|former[ _]user|your[ _]name|invalid-email-address)[\])>]?$"
)

# One name can be saved with composed or separate accents, or with a no-break space. Lists use underscores.
# Normalising a long run of combining marks takes quadratic time, so such a name is kept as it is.
# The run is not found by one pattern, because every use of the macro would take 20 ms to compile it.
_MACROS = rf"""
CREATE MACRO visible(name) AS regexp_replace(replace(name, chr(160), ' '), '{_INVISIBLE}', '', 'g');
CREATE MACRO has_many_marks(name) AS
    contains(regexp_replace(name, '\pM', chr(768), 'g'), repeat(chr(768), 31));
CREATE MACRO spelt(name) AS
    CASE WHEN has_many_marks(visible(name)) THEN name ELSE nfc_normalize(visible(name)) END;
CREATE MACRO loosely(name) AS replace(spelt(name), '_', ' ');
CREATE MACRO is_in_bots(name) AS coalesce(loosely(name) IN (SELECT loosely(entry) FROM bots), false);
CREATE MACRO is_in_humans(name) AS coalesce(loosely(name) IN (SELECT loosely(entry) FROM humans), false);
CREATE MACRO named_like_placeholder(name) AS coalesce(regexp_matches(spelt(name), '{_PLACEHOLDER}'), false);
CREATE MACRO named_like_bot(name) AS
    coalesce(regexp_matches(regexp_replace(name, '{_NOT_BOT}', '', 'g'), '{_BOT}'), false);
"""
_ACCOUNTS = """
CREATE TABLE accounts AS
WITH seen AS (
    SELECT "user", user_id, coalesce("user", user_id) AS given, min(time) AS earliest, max(time) AS latest,
        coalesce(regexp_matches(user_id, '^(0|-\\d+)$') OR regexp_matches(user_id, $address), false)
            AS no_account
    FROM raw GROUP BY "user", user_id
), people AS (
    SELECT user_id, min(earliest) AS earliest,
        coalesce(arg_max("user", (coalesce(latest, 0), "user")), user_id) AS name
    FROM seen WHERE user_id IS NOT NULL AND NOT no_account GROUP BY user_id
), labelled AS (
    -- Of namesakes, the first to edit keeps the plain name.
    SELECT user_id, if(row_number() OVER (PARTITION BY name ORDER BY earliest, user_id) = 1,
        name, name || ' #' || user_id) AS label
    FROM people
), names AS (
    SELECT "user", arg_min(label, (label <> "user", -coalesce(latest, 0), label)) AS label
    FROM seen JOIN labelled USING (user_id) GROUP BY "user"
), named AS (
    SELECT seen.*, given AS name,
        coalesce(labelled.label, names.label,
            first_value(given) OVER (PARTITION BY spelt(given) ORDER BY earliest, given)) AS label
    FROM seen LEFT JOIN labelled USING (user_id) LEFT JOIN names ON names."user" = seen."user"
)
SELECT "user", user_id, label,
    dense_rank() OVER (ORDER BY label)::INTEGER - 1 AS editor,
    CASE WHEN name IS NULL THEN 'hidden'
        WHEN regexp_matches(name, $imported) THEN 'imported'
        WHEN regexp_matches(name, $temporary) THEN 'temporary' END AS standing,
    CASE WHEN regexp_matches(name, $address) OR regexp_matches(user_id, $address) THEN 'anonymous'
        WHEN no_account THEN if("user" IS NULL, 'anonymous', 'imported') END AS unregistered,
    named_like_bot(name) AS named_like_bot,
    coalesce(user_id IN (FROM flagged), false) AS in_bot_group,
    is_in_bots(name) OR is_in_bots(label) AS listed_bot,
    named_like_placeholder(name) OR named_like_placeholder(label) AS is_placeholder,
    is_in_humans(name) OR is_in_humans(label) AS listed_human
FROM named
"""

WITH_ACCOUNTS = """JOIN accounts ON edits."user" IS NOT DISTINCT FROM accounts."user"
    AND edits.user_id IS NOT DISTINCT FROM accounts.user_id"""
BOT_EVIDENCE = (
    "CASE WHEN listed_bot THEN 'bots setting' WHEN in_bot_group OR is_bot THEN 'flag' ELSE 'name' END"
)
# Why an editor does not count, from edits joined to `accounts`. A source's flag overrules a name.
EDITOR_REASON = """CASE
    WHEN is_anonymous AND standing IS DISTINCT FROM 'imported' AND standing IS DISTINCT FROM 'temporary'
        THEN 'anonymous'
    WHEN standing IS NOT NULL THEN standing
    WHEN is_anonymous IS NULL AND unregistered IS NOT NULL THEN unregistered
    WHEN NOT listed_human AND (listed_bot OR in_bot_group OR coalesce(is_bot, named_like_bot)) THEN 'bot'
    WHEN NOT listed_human AND is_placeholder THEN 'placeholder'
END"""


def define_names(
    db: Database, bots: Collection[str], humans: Collection[str], flagged: Collection[str]
) -> None:
    """Define the SQL macros that compare names and look them up. `flagged` are the ids in the bot group."""
    for name, entries in {"bots": bots, "humans": humans, "flagged": flagged}.items():
        db.register(name, pa.table({"entry": pa.array(entries, pa.string())}))
    db.execute(_MACROS)


def _pattern(written: str) -> str:
    """Convert a pattern of temporary names to RE2. As in MediaWiki, `$1` is any text, and so is `*`."""
    literals = (re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text) for text in re.split(r"\$1|\*", spaced(written)))
    return f"^{'.+'.join(literals).replace(' ', '[ _]')}$"


def find_accounts(db: Database, temporary_names: Collection[str]) -> None:
    """Create the table `accounts`, with a row for each pair of name and id in `raw`.

    All the names of one id are one `editor`, labelled with the latest. Editors are numbered by label.
    """
    temporary = "|".join([_TEMPORARY, *map(_pattern, temporary_names)])
    db.execute(_ACCOUNTS, {"address": _ADDRESS, "imported": _IMPORTED, "temporary": temporary})
    if temporary_names and not first_row(db, "FROM accounts WHERE standing = 'temporary'"):
        log.log(NOTICE, "`temporary_names` matches nobody; write it like Guest-*")
