"""Is a GPU normal? From a run's checkup, through a history's standing, to a verdict."""
