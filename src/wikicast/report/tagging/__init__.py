"""The tag report: one HTML page, written from an evaluation's `Results`."""
