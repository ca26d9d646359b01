"""Data-region placement: which arrays stay on the device, and the updates that the host needs.

While an array is mapped, its copy on the device is always the valid one. The host fetches what it
reads and sends what it writes. A runtime finds mapped data by address and ignores an update of
absent data, so an update stands beside the host's access, in that procedure's own names. Kernels
keep their own clauses, so leaving an array out is always safe.
"""
