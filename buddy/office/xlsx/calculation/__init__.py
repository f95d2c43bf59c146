"""Calculates formulas, in the same way on every machine.

formulon gives the results. One is saved only if a witness confirms it, and a formula is otherwise left with none."""

from buddy.office.xlsx.calculation.recalculation import calculate, calculate_all, current_values

__all__ = ["calculate", "calculate_all", "current_values"]
