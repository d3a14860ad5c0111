"""A notebook → one offline HTML page."""
