"""Split the training documents for validation, keeping copies together and allowing for drift."""
