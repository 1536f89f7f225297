# A wiki's own dumps, as paths or URLs, in any number of parts and any compression. On the wiki's server:
#   php maintenance/dumpBackup.php --full --stub --output=gzip:history.xml.gz
#   php maintenance/dumpBackup.php --logs --output=gzip:logging.xml.gz
communities:
  mywiki:
    history: dumps/history*.xml.gz
    blocks: dumps/logging.xml.gz
    bots: [Importer]  # besides those whose names give them away
  wikiproject:
    history: dumps/history*.xml.gz
    pages: project-pages.txt  # a title a line
