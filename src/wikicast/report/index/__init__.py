"""The index of communities, as index.html and communities.csv."""
