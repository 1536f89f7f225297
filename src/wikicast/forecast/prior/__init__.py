"""What other communities teach."""
