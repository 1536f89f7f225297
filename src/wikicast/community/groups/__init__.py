"""Who does the work, and where: the measures of a community by organisation, area, source or column."""
