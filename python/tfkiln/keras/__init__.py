"""Of Keras, only saved models and the optimisers are here."""

from tfkiln import optimizers
from tfkiln.keras import models, models as saving

__all__ = ["models", "optimizers", "saving"]
