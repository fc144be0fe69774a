"""The architectures, their backbones and their shared layers.

Tensor axes in this package: `batch`, `source` and `target` (tokens), `hidden` (the backbone's hidden size), `width`
(the size of an added layer) and `vocab`. "Added layers" are all layers of a model other than its backbone.
"""

import transformers  # noqa: F401  (runs the registration hook first; see registration.py)
