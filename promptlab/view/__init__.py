"""Results → charts, HTML, text, Markdown, JSON and JUnit. Nothing here computes a statistic."""
