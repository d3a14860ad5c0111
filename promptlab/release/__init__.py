"""Results and a policy → a verdict, and the records that keep it honest."""
