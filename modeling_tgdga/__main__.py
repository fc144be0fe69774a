"""`python -m modeling_tgdga` is the `tgdga` command."""

import sys

from .cli import main

sys.exit(main())
