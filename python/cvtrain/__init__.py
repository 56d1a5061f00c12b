"""Trains complex-valued neural networks with the program cvtrain, and runs its checkpoints on NumPy arrays."""

from cvtrain._error import Error
from cvtrain._fit import fit
from cvtrain._model import Model, load

__all__ = ["Error", "Model", "fit", "load"]
