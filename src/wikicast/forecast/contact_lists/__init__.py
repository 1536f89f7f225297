"""The rules of the contact lists, and the activity records that they read. Backtests score them."""
