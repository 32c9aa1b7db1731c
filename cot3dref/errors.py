"""The models' own `InputError`, without PyTorch.

Importing anything from `modeling_cot3dref` registers the models, which takes seconds. So its `errors.py` is run alone
here, under its usual name, and the package takes this same module when its turn comes.
"""

import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any

if (_name := "modeling_cot3dref.errors") not in sys.modules:
    _package: Any = find_spec("modeling_cot3dref")
    _spec: Any = PathFinder.find_spec(_name, _package.submodule_search_locations)
    sys.modules[_name] = module_from_spec(_spec)
    _spec.loader.exec_module(sys.modules[_name])

from modeling_cot3dref.errors import InputError as InputError
