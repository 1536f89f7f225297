"""Readers for each kind of local source: tables, XML dumps, mediawiki_history and git."""
