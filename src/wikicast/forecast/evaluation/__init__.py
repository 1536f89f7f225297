"""How well a forecast did, and what it rests on."""
