"""Results → sections, one module for each subject. `promptlab.show` gathers them."""
