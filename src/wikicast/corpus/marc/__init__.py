"""MARC 21 records: their files, and the text and subjects in them."""
