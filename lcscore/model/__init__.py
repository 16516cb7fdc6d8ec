"""A run's final rules as a classifier for its table. Nothing here is compiled, or learns."""

from lcscore.model.classifier import Model, with_bounds
from lcscore.model.wording import in_words
