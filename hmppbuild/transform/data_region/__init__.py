"""Which data can stay on the device across a time loop, and what forces it back."""
