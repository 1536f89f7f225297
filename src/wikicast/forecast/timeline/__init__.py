"""Cutting a history at the cutoff, so that a forecast sees nothing later, and checking it for damage."""
