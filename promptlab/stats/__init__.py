"""Numbers → numbers. Nothing here knows files, frames or charts, and nothing draws a random number.

The verdict needs these on every run, so its few closed forms are written in NumPy; importing SciPy or
statsmodels would take longer than judging most logs. The tests hold each one against those libraries.
"""
