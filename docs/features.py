"""Prints features.md."""

from wikicast.forecast.features.definition import COLUMNS, FAMILIES, NEVER_DAYS, PUBLISHED, PUBLISHED_COUNT


def markdown():
    lines = ["| Family | Columns | What they hold | Needs |", "|---|---|---|---|"]
    for family in FAMILIES:
        name = family.name if family in PUBLISHED else f"{family.name} (blend only)"
        needs = f"`{family.source}`" if family.source else ""
        lines.append(f"| {name} | {len(family.columns)} | {family.meaning} | {needs} |")
    return f"""# Features

<!-- Written by `make generated` from src/wikicast/forecast/features/definition.py. -->

A sample describes one editor at an end date. "The last X days" includes its first moment and excludes the
end date. Herring's {len(PUBLISHED)} families come to {PUBLISHED_COUNT} columns as he lists them, though he
reports 206; `blend` adds {len(COLUMNS) - PUBLISHED_COUNT}. An event that never happened counts as
{NEVER_DAYS:,} days ago, and rates divide by an age of at least one day. A feature whose source column is
missing is constant, and constant features are left out of training.

""" + "\n".join(lines)


if __name__ == "__main__":
    print(markdown())
