"""An emulated offload device for GCC: `native/` is its source, the rest builds and reads it."""
