"""Records runs: of a program under the profilers, or from files that were made elsewhere."""
