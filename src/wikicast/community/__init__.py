"""What a community's manager asks: its health, its outlook and whom to contact."""
