"""The lines that a run prints when it ends."""

import html
import re

from wikicast.config import Config

_HEADLINE = re.compile(r'<meta name="description" content="([^"]*)"')


def closing_lines(config: Config, since: float) -> list[str]:
    """List the headline and path of each report written `since` a Unix time.

    A community or corpus that has no new report gets the path of its furthest new result instead.
    """
    lines = []
    for folder, entry in config.folders().items():
        files = [
            folder / name
            for name in ("report.html", "forecast.csv", "tags.csv", "history.json", "corpus.json")
        ]
        if written := [file for file in files if file.is_file() and file.stat().st_mtime >= since]:
            with written[0].open(encoding="utf-8") as stream:
                lines += [
                    f"{folder.name}: {html.unescape(text)}" for text in _HEADLINE.findall(stream.read(4096))
                ]
            lines.append(f"  Open {written[0]}" + (" (simulated data)" if entry.simulated else ""))
    return lines
