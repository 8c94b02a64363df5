"""The Django project: settings, entry points and the supervisor."""

import atexit
import gc

# Importing makes many objects and no garbage. By default, every start and exit searches them.
gc.set_threshold(50_000)
atexit.register(gc.freeze)
