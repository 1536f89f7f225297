"""What only the published method uses."""
