"""Results about a whole community: its health, its outlook, whom to contact, and its track record."""
