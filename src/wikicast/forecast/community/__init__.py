"""The command that retrains the outlook."""
