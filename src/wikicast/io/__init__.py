"""Files in and out: streams, tables, atomic writes, stored arrays and MediaWiki XML."""
