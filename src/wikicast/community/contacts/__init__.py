"""The lists of people to contact, with a reason for each."""
