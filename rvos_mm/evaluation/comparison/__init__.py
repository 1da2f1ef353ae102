"""Comparing the scores of several models. Nothing here imports torch."""

from .runs import Comparison
from .tables import FORMATS, Table, comparison_tables

__all__ = ['FORMATS', 'Comparison', 'Table', 'comparison_tables']
