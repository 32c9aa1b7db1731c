"""The Space. `cot3dref publish space` puts the packages beside this file, and the models to offer in `models.json`."""

import json
from pathlib import Path

from cot3dref.demo.server import serve

HERE = Path(__file__).parent

if __name__ == "__main__":
    models = json.loads((HERE / "models.json").read_bytes())
    serve([str(HERE / model) if model.startswith("./") else model for model in models])
