"""What the forecast did not count, and what it counted but perhaps should not have."""

from markupsafe import Markup

from wikicast.forecast.features.samples import active_editors
from wikicast.forecast.timeline.likely_bots import likely_bots
from wikicast.history.summary import LEFT_OUT
from wikicast.io.wording import plural
from wikicast.report.components import formats
from wikicast.report.components.page import bullets, code, isolated, notice, paragraph, strong
from wikicast.report.forecast.findings import Findings


def suspected_bots(findings: Findings) -> Markup | None:
    bots = likely_bots(findings.timeline, findings.history.humans)
    if not bots:
        return None
    shown = findings.people.set_index("editor")["shown"]
    suspects: list[str] = []
    for bot in bots:
        unlisted = "An account that is not forecast" if findings.is_anonymous else bot.name
        facts = f" made {formats.percent(bot.share)} of last year's edits. It {bot.sign}. "
        suspects += [isolated(shown.get(bot.editor, unlisted)), findings.words.translate(facts)]
    return notice(
        strong(f"{plural(len(bots), 'possible bot')} counted among the people. "),
        *suspects,
        Markup("List each under {} or {} in the config.").format(code("bots"), code("humans")),
    )


def left_out(findings: Findings) -> Markup:
    history, timeline, forecast = findings.history, findings.timeline, findings.assessed
    sizes = [(len(shard.starts) - 1, len(active_editors(shard, shard.cutoff))) for shard in timeline.shards()]
    editors, active = map(sum, zip(*sizes, strict=True))
    counts = {
        f"Records skipped as {reason.replace('_', ' ')}": count for reason, count in history.skipped.items()
    }
    counts |= {
        "Edits from the cutoff on, used only to score the forecast": history.edits - timeline.edits,
        "Edits dated long after all others, which the default cutoff ignores": history.stray_edits,
        "Editors with no edit in the last year": editors - active,
        "Editors of the last year who are not on the list to forecast": active - len(forecast),
        "Listed editors with no edit in the last year": len(forecast.attrs["inactive"]),
    }
    return bullets(f"{findings.words.translate(what)}: {count:,}" for what, count in counts.items() if count)


def accounts_left_out(findings: Findings) -> Markup | None:
    if not (count := findings.history.accounts_left_out):
        return None
    link = Markup('<a href="{0}">{0}</a>').format(LEFT_OUT)
    return paragraph(
        f"{plural(count, 'account')} {'was' if count == 1 else 'were'} left out. ",
        code(LEFT_OUT) if findings.is_anonymous else link,
        ", beside this page, says which and why.",
        findings.is_anonymous * " It holds real names, so do not share it.",
    )
