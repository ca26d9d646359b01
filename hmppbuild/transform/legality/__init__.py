"""Whether a directive may govern a loop at all."""
