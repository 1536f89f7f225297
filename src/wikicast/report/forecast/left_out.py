"""What the forecast did not count, and what it counted but perhaps should not have."""

import pandas as pd
from markupsafe import Markup

from wikicast.forecast.features.samples import active_editors
from wikicast.forecast.timeline.likely_bots import likely_bots
from wikicast.history.summary import LEFT_OUT
from wikicast.io.wording import plural
from wikicast.report.components import formats
from wikicast.report.components.page import (
    bullets,
    code,
    file_link,
    folded,
    isolated,
    notice,
    paragraph,
    strong,
)
from wikicast.report.components.table import Column, table
from wikicast.report.forecast.findings import CommunityFindings, Findings

_MAX_ACCOUNTS = 100


def suspected_bots(findings: CommunityFindings) -> Markup | None:
    """Warn of accounts that are counted as people but edit like software, if there are any."""
    bots = likely_bots(findings.timeline, findings.history.humans)
    if not bots:
        return None
    shown = findings.people.set_index("editor")["shown"] if isinstance(findings, Findings) else {}
    unlisted = "An account" if findings.is_anonymous else None
    names = [isolated(shown.get(bot.editor, unlisted or bot.name)) for bot in bots]
    translate = findings.terms.translate
    warning = notice(
        strong(f"{plural(len(bots), 'possible bot')} counted among the people. "),
        Markup(", ").join(names),
        translate(f" made {formats.percent(sum(bot.share for bot in bots))} of last year's edits. "),
        Markup("List each under {} or {} in the config.").format(code("bots"), code("humans")),
    )
    signs = (name + translate(f" {bot.sign}.") for name, bot in zip(names, bots, strict=True))
    return warning + folded("What looks like a bot", bullets(signs))


def left_out(findings: CommunityFindings) -> Markup:
    """List the numbers of records, edits and editors that the forecast does not cover."""
    history, timeline = findings.history, findings.timeline
    counts = {
        f"Records skipped as {reason.replace('_', ' ')}": count for reason, count in history.skipped.items()
    }
    counts |= {
        "Edits from the cutoff on, used only to score the forecast": history.edits - timeline.edits,
        "Edits dated long after all others, which the default cutoff ignores": history.stray_edits,
    }
    if isinstance(findings, Findings):
        sizes = [
            (len(shard.starts) - 1, len(active_editors(shard, shard.cutoff))) for shard in timeline.shards()
        ]
        editors, active = map(sum, zip(*sizes, strict=True))
        counts |= {
            "Editors with no edit in the last year": editors - active,
            "Editors of the last year who are not on the list to forecast": active - len(findings.assessed),
            "Listed editors with no edit in the last year": len(findings.assessed.attrs["inactive"]),
        }
    return bullets(f"{findings.terms.translate(what)}: {count:,}" for what, count in counts.items() if count)


def excluded_accounts(findings: CommunityFindings) -> pd.DataFrame:
    """List the accounts of which no edit counts: `user`, the main `reason` in words, and `edits`."""
    rows = findings.left_out[findings.left_out["edits_counted"] == 0]
    by_account = rows.groupby("user", sort=False, as_index=False).agg(
        reason=("reason", "first"), edits=("edits", "sum")
    )
    return by_account.assign(reason=by_account["reason"].str.replace("_", " "))


def accounts_left_out(findings: CommunityFindings) -> list[Markup]:
    """Say which accounts were left out entirely, and what else left_out.csv lists."""
    rows, terms = findings.left_out, findings.terms
    if rows.empty:
        return []
    count = findings.history.accounts_left_out
    in_part = rows.loc[rows["edits_counted"] > 0, "user"].nunique()
    sentences = [f"{plural(count, 'account')} {'was' if count == 1 else 'were'} left out entirely. "]
    if in_part:
        sentences.append(f"For {plural(in_part, 'other account')}, only some {terms.edit}s were left out. ")
    if findings.is_anonymous:
        return [
            paragraph(
                *sentences, code(LEFT_OUT), " says which and why. It holds real names, so do not share it."
            )
        ]
    listing = table(
        "Accounts left out entirely",
        [Column("Account"), Column("Why"), Column(terms.translate("Edits"), formats.count)],
        excluded_accounts(findings).head(_MAX_ACCOUNTS).to_numpy(),
        note=f"The {_MAX_ACCOUNTS} busiest." if count > _MAX_ACCOUNTS else "",
        first=5,
        printed=10,
        search="",
    )
    return [paragraph(*sentences, file_link(LEFT_OUT), " says which and why."), listing]
