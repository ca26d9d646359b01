"""Trip counts, flops and bytes of loops. All of them are estimates."""
