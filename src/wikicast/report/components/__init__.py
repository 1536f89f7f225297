"""The blocks that both reports are built from."""
