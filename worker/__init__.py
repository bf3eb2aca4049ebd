"""All that runs on a measured machine."""
