"""Does a model say the same thing every time, where not, and is it right?"""

import lazy_loader

# The names in __init__.pyi load on first use, so that `import sted` and `sted --help` stay quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
