"""Charts: Altair for pages and notebooks, matplotlib for slides."""
