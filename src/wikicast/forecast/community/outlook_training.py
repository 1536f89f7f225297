"""`python -m wikicast.forecast.community.outlook_training HISTORY...` retrains the outlook."""

from wikicast.community.outlook.training import main

if __name__ == "__main__":
    main()
