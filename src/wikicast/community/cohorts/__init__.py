"""Did it work? Cohorts and events, each set beside what was to be expected on its date."""
