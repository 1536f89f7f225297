"""Keep scores true on documents unlike the usual training record: titles, foreign text and front matter."""
