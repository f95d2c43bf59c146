"""Pivot tables. One path works out their figures, whether Buddy or Excel made them: see `refresh`."""
