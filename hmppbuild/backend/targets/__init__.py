"""The directives of each programming model: OpenMP, OpenACC and HMPP."""
