"""Files → observations."""
