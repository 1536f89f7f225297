"""What a run says at its end."""

import html
import re

from wikicast.config import Config

_HEADLINE = re.compile(r'<meta name="description" content="([^"]*)"')


def closing_lines(config: Config, since: float) -> list[str]:
    """For each community and corpus: its new report's headline and path, or else its furthest result."""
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
