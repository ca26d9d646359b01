"""What OpenMP, OpenACC and HMPP directives mean: data sharing, and data on the device."""
