"""What the benchmarks of a team’s service share."""
