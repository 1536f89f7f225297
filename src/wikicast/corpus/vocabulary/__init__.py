"""What the labels are called."""
