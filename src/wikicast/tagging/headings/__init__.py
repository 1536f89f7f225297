"""Subject headings with subdivisions, such as "Fraud--United States--Prevention"."""
