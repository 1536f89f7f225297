# A live MediaWiki: its edits, block log and bot group. An interrupted scrape resumes.
# Put in your wiki's address (Special:Version shows it) and your own contact.
# For one of Wikimedia's wikis, wikimedia:NAME is far quicker: see simplewiki.yaml.
communities:
  mywiki:
    history: https://wiki.example.org/w/api.php
    contact: me@example.org
    requests_per_minute: 180
    # refresh: 2026-01-01  # any new value fetches what is new since the last scrape
    # login: Me@wikicast  # for a private wiki; the bot password goes in $WIKICAST_PASSWORD
