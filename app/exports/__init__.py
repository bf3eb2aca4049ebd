"""Results on their way out: flat rows across runs, CSV, and files to download."""
