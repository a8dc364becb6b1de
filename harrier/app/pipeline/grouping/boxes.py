"""How boxes lie on each other. Arguments broadcast, with x and y on their last axis."""

import numpy as np

from harrier.app.geo.earth import Floats

MOSTLY_INSIDE = 0.7
# In lengths of the larger box. A box on half of a person is 0.25 from their middle; further out, it may be on another.
CENTRAL = 0.3


def share_inside(offsets: Floats, sizes: Floats, other_sizes: Floats) -> Floats:
    """The share of the smaller box that lies in the larger, when their centres are `offsets` apart."""
    common = np.clip((sizes + other_sizes) / 2 - np.abs(offsets), 0, np.minimum(sizes, other_sizes))
    return common.prod(axis=-1) / np.minimum(sizes.prod(axis=-1), other_sizes.prod(axis=-1)).clip(1)


def area_ratio(sizes: Floats, other_sizes: Floats) -> Floats:
    """The larger's area over the smaller's."""
    ratio = sizes.prod(axis=-1).clip(1) / other_sizes.prod(axis=-1).clip(1)
    return np.maximum(ratio, 1 / ratio)
