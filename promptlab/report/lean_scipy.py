"""`scipy.special`, for the processes that promptlab owns.

SciPy imports all of NumPy, whose Fortran tools alone would take a tenth of a verdict on a small log.
"""

from importlib import import_module

import numpy as np

vars(np).setdefault("f2py", None)
import_module("scipy.special")
