"""The members' held-out scores become one ranking and a decision."""
