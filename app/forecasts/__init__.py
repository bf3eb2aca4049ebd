"""Is it worth it? Forecasts for every machine, from the runs that it has."""
