"""Sphinx's settings. The site's source is the whole checkout, so that the README's links are checked too."""

import re
from importlib import metadata

project = "wikicast"
release = metadata.version("wikicast")
extensions = ["myst_parser"]
root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/*.md", "docs/**/*.md"]
exclude_patterns = [".*", "logs", "resources", "results", "site"]  # large, and not worth searching
myst_heading_anchors = 3
smartquotes = False  # it would turn --cores into a dash

html_theme = "furo"
html_title = "wikicast"
html_extra_path = ["tools/index.html"]
html_static_path = ["tools/site.css"]
html_css_files = ["site.css"]
html_copy_source = html_show_copyright = html_use_index = False


def add_navigation(app, name, source):
    """Build the sidebar from the links under each heading of index.md, which so stays plain Markdown."""
    if name != root_doc:
        return
    for caption, section in re.findall(r"^## ([^\n]+)\n(.*?)(?=^## |\Z)", source[0], re.M | re.S):
        pages = "\n".join(re.findall(r"^- \[.+?\]\((\S+)\.md\)", section, re.M))
        source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```\n"


def setup(app):
    app.connect("source-read", add_navigation)
