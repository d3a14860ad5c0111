"""`scipy.special`, for the processes that promptlab owns.

SciPy imports all of NumPy, whose Fortran and testing tools would take a tenth of a verdict on a small log.
"""

import numpy as np

_unused = [name for name in ("f2py", "testing") if name not in vars(np)]
vars(np).update(dict.fromkeys(_unused))

import scipy.special  # noqa: E402, F401

for _name in _unused:  # A report's own cells can still use them.
    delattr(np, _name)
