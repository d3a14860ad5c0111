"""A judge against labels: how often it errs, and what that does to a rate.

A `request` names the columns and the `kind` of judge. `telling` finds that kind from the values,
`labels` reads them, `joining` finds them in a log, `study` seals or records those that are held out,
`verdicts` adds the judge's, and `calibration` measures it.
"""
