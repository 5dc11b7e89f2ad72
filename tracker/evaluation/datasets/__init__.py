"""Annotated sequences, in the layouts of the benchmarks or as plain files."""

from tracker.evaluation.datasets.collecting import Problem, collect_sequences, find_sequences
from tracker.evaluation.datasets.plain import read_truth
from tracker.evaluation.datasets.sequence import Sequence

__all__ = ["Problem", "Sequence", "collect_sequences", "find_sequences", "read_truth"]
