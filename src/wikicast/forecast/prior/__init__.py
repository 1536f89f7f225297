"""The prior: a model pretrained on other communities, whose residuals the base models learn."""
