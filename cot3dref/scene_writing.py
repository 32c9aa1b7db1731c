"""Writing a segmented scan as files that `load_scene` reads."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from modeling_cot3dref.scenes.scene import Scene
from modeling_cot3dref.storage.files import write_whole


def write_table(scene: Scene, path: Path) -> None:
    assert scene.scores is not None
    table = pd.DataFrame(scene.boxes, columns=["cx", "cy", "cz", "sx", "sy", "sz"])
    if scene.colors is not None:
        table[["r", "g", "b"]] = scene.colors
    table = table.assign(score=scene.scores).round(4)
    table.insert(0, "label", scene.labels)
    write_whole(path, table.set_axis(scene.object_ids).to_csv(index_label="object_id").encode())


def write_points(scene: Scene, path: Path) -> None:
    assert scene.points is not None and scene.point_objects is not None
    file, ids = io.BytesIO(), np.append(scene.object_ids, -1).astype(np.int32)[scene.point_objects]
    colors: dict[str, Any] = {} if scene.colors is None else {"rgb": scene.points[:, 3:].round().astype(np.uint8)}
    np.savez(file, xyz=scene.points[:, :3], object_id=ids, labels=scene.labels, **colors)
    write_whole(path, file.getvalue())
