"""Time every feature through the interface that users call, and print a Markdown table. See docs/speed.md.

To add a case, write a function from a `Bench` to rows and put it in `CASES`.
"""

import argparse
import itertools
import json
import secrets
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import NamedTuple

import torch
from interface_inputs import link_scans, write_city, write_queries, write_room, write_scan
from paper_speed import BASELINE_GFLOPS, BASELINE_SENTENCE_SECONDS, matrix_gflops
from process_usage import Usage, run_python

from cot3dref.cli.arguments import existing_path, positive_int
from cot3dref.cli.mistakes import USER_MISTAKE
from dataset_scripts.generated_datasets import ROOMS_PER_SEED

HERE = Path(__file__).parent
# transformers loads its classes on first use, so importing its name alone does little.
IMPORTS = (
    "from cot3dref.cli import collect_garbage_rarely; collect_garbage_rarely(); "
    "import torch; from transformers import AutoModel, AutoProcessor, Pipeline, PreTrainedModel"
)
SENTENCE = "the chair closest to the door"
DATASET_ROOMS = (200, 2000)
CITY_SIDES = (345, 1130)  # metres, for about 1,000 and 10,000 cells
RECIPES = {
    "relational": [],
    # In float32 few kernels are prepared and kept, so that peak memory shows what the scans take.
    "mvt-points-small": ["point_encoder=null", "model.freeze_object_encoder=false", "mixed_precision=no"],
}


class Row(NamedTuple):
    """`target` is the floor and the goal, in `unit`. A row that could not be measured has no `value`."""

    what: str
    value: float | None = None
    unit: str = ""
    usage: Usage | None = None
    target: tuple[float, float] | None = None

    def cells(self) -> list[str]:
        floor, goal = (f"{limit:g}{self.unit}" for limit in self.target) if self.target else ("", "")
        if self.value is None:
            return [self.what, "skipped: needs `--data`", "", floor, goal, ""]
        value = f"{self.value:,.0f}" if self.value >= 100 else f"{self.value:.3g}"
        memory = f"{self.usage.gigabytes:.2f} GB" if self.usage else ""
        return [self.what, value + self.unit, memory, floor, goal, _verdict(self.value, *self.target or ())]


def _verdict(value: float, *target: float) -> str:
    if not target:
        return ""
    floor, goal = target
    progress = (value - floor) / (goal - floor)
    return "goal" if progress >= 1 else "floor" if progress >= 0 else "**neither**"


@dataclass(eq=False)
class Bench:
    """Runs commands, and makes the inputs that cases share."""

    folder: Path
    seed: int
    threads: int
    data: Path | None
    _numbers: Iterator[int] = field(default_factory=itertools.count)

    def python(self, *arguments: object, status: int = 0) -> Usage:
        return run_python(*arguments, threads=self.threads, status=status)

    def cli(self, *arguments: object, status: int = 0) -> Usage:
        return self.python("-m", "cot3dref", *arguments, status=status)

    def build(self, *arguments: object) -> tuple[Path, Usage]:
        out = self.new_path()
        return out, self.cli("build", *arguments, "--workers", self.threads, "--out", out)

    def session(self, name: str, objects: int, rooms: int, questions: int) -> tuple[dict[str, float], Usage]:
        files = self.queries(1 + rooms + questions), *(self.room(objects) for _ in range(1 + rooms))
        usage = self.python(HERE / "interface_sessions.py", name, *files)
        return json.loads(usage.output.splitlines()[-1]), usage

    def new_path(self, suffix: str = "") -> Path:
        return self.folder / f"{next(self._numbers)}{suffix}"

    def room(self, objects: int) -> Path:
        return write_room(self.new_path(".csv"), objects, self.room_seeds)

    def queries(self, count: int) -> Path:
        return write_queries(self.new_path(".jsonl"), count, self.room_seeds)

    @cached_property
    def room_seeds(self) -> Iterator[int]:
        return itertools.count(self.seed * ROOMS_PER_SEED)


@cache
def generated_dataset(bench: Bench, rooms: int) -> tuple[Path, Usage]:
    return bench.build("rooms", "--rooms", rooms, "--sentences-per-room", 8, "--seed", bench.seed)


def fastest(run: Callable[[], Usage], times: int) -> Usage:
    return min((run() for _ in range(times)), key=lambda usage: usage.seconds)


def whole(what: str, usage: Usage, target: tuple[float, float] | None = None) -> Row:
    return Row(what, usage.seconds, " s", usage, target)


def nr3d(bench: Bench) -> Iterator[Row]:
    what, target = "`evaluate` over Nr3D test, against the authors' model, core for core", (40, 80)
    if not bench.data:
        yield Row(what, unit="x", target=target)
        return
    scannet, annotations = bench.data / "scannet", bench.data / "nr3d" / "nr3d_test.csv"
    scenes = "--scenes", scannet / "objects.csv", "--splits", scannet / "splits"
    dataset, building = bench.build("nr3d", "--annotations", annotations, *scenes)
    rate_before = matrix_gflops()
    usage = run_python("-m", "cot3dref", "evaluate", "--dataset", dataset, "--json", threads=1)
    rate, rows = mean([rate_before, matrix_gflops()]), json.loads(usage.output)["rows"]
    ours, theirs = usage.cpu_seconds / rows, BASELINE_SENTENCE_SECONDS * BASELINE_GFLOPS / rate
    yield Row(what, theirs / ours, "x", usage, target)
    yield Row(f"the same, a sentence (theirs: {theirs * 1000:.0f} ms at {rate:.0f} GFLOP/s)", ours * 1000, " ms")
    yield whole(f"`build nr3d`, {rows:,} rows with pseudo-labels", building)


def pipeline(bench: Bench) -> Iterator[Row]:
    for objects, questions, new_room, one_more in ((50, 100, None, (30, 15)), (500, 20, (500, 150), None)):
        times, usage = bench.session("pipeline", objects, 5, questions)
        yield Row(f"pipeline, new room of {objects} objects", times["new_room"] * 1000, " ms", usage, new_room)
        yield Row(f"pipeline, one more question, {objects} objects", times["one_more"] * 1000, " ms", usage, one_more)


def mistakes(bench: Bench) -> Iterator[Row]:
    missing = bench.new_path()
    yield whole("`--help`", fastest(lambda: bench.cli("--help"), 3), (0.5, 0.2))
    commands = {
        "scene": ("ground", missing, SENTENCE),
        "`--model`": ("ground", "example", SENTENCE, "--model", missing),
        "`--dataset`": ("evaluate", "--dataset", missing),
    }
    for name, arguments in commands.items():
        yield whole(f"a mistyped {name}", bench.cli(*arguments, status=USER_MISTAKE), (0.5, 0.2))


def ground(bench: Bench) -> Iterator[Row]:
    room = bench.room(50)
    imports = fastest(lambda: bench.python("-c", IMPORTS), 2)
    cold = fastest(lambda: bench.cli("ground", room, SENTENCE), 2)
    yield whole("importing torch and transformers", imports)
    yield Row("`ground`, 50 objects, beyond those imports", cold.seconds - imports.seconds, " s", cold, (2, 1))
    yield whole(
        "`ground --html`, 500 objects", bench.cli("ground", bench.room(500), SENTENCE, "--html", f"{room}.html")
    )
    largest = bench.cli("ground", bench.room(2000), SENTENCE)
    yield whole("`ground`, 2,000 objects", largest)
    yield Row("the same, peak memory", largest.gigabytes, " GB", target=(3, 1.5))
    for count in (100, 1000):
        usage = bench.cli("ground", room, "--queries", bench.queries(count), "--json")
        yield whole(f"`ground --queries`, {count:,} lines", usage)


def scans(bench: Bench) -> Iterator[Row]:
    for count, target in ((20, None), (200, (3, 8))):
        what = f"`build custom`, {count} ScanNet scans read and stored"
        if not bench.data:
            yield Row(what, unit=" a second", target=target)
            continue
        folder = link_scans(bench.new_path(), sorted((bench.data / "scannet" / "scans").glob("scene*")), count)
        inputs = "--annotations", folder / "rows.csv", "--scenes", folder / "scans", "--splits", folder
        _, usage = bench.build("custom", *inputs, "--anchors", "none")
        yield Row(what, count / usage.seconds, " a second", usage, target)


def build(bench: Bench) -> Iterator[Row]:
    for rooms in DATASET_ROOMS:
        yield whole(f"`build rooms`, {rooms} rooms with points", generated_dataset(bench, rooms)[1])


def train(bench: Bench) -> Iterator[Row]:
    """Both sizes take as many steps, because PyTorch's store of prepared kernels fills with the steps."""
    for (recipe, settings), rooms in itertools.product(RECIPES.items(), DATASET_ROOMS):
        paths = "--dataset", generated_dataset(bench, rooms)[0], "--output-dir", bench.new_path()
        lengths = f"epochs={max(DATASET_ROOMS) // rooms}", "validation.max_rows=40"
        usage = bench.python(
            HERE.parent / "train_accelerate.py", "--recipe", recipe, *paths, "--set", *lengths, *settings
        )
        results = json.loads(usage.output)
        yield Row(f"training `{recipe}`, {rooms} rooms", results["sentences_per_second"], " sentences a second", usage)
        yield Row(
            "the same, waiting for data", 100 * results["waiting_seconds"] / results["seconds"], "%", None, (15, 5)
        )


def evaluate(bench: Bench) -> Iterator[Row]:
    for rooms in DATASET_ROOMS:
        usage = bench.cli("evaluate", "--dataset", generated_dataset(bench, rooms)[0], "--json")
        yield whole(f"`evaluate`, {json.loads(usage.output)['rows']} generated rows", usage)


def export(bench: Bench) -> Iterator[Row]:
    yield whole("`export`", bench.cli("export", bench.new_path()))


def space(bench: Bench) -> Iterator[Row]:
    for objects in (50, 500):
        times, usage = bench.session("space", objects, 5, 1)
        yield Row(f"Space API, new room of {objects} objects", times["new_room"] * 1000, " ms", usage)


def segment(bench: Bench) -> Iterator[Row]:
    for rooms in (1, 10):
        scan = write_scan(bench.new_path(".npz"), rooms, bench.room_seeds)
        yield whole(
            f"`segment`, a scan of {rooms} room{'s' * (rooms > 1)}",
            bench.cli("segment", scan, "--units", "m", "--out", bench.new_path(".csv")),
        )


def locate(bench: Bench) -> Iterator[Row]:
    yield whole("`locate example`", bench.cli("locate", "example", "The pose is north of a gray building."))
    for side, target in zip(CITY_SIDES, (None, (200, 100)), strict=True):
        queries, index = bench.new_path(".jsonl"), bench.new_path(".index")
        usage = bench.cli(
            "index", write_city(bench.new_path(".npz"), queries, side, next(bench.room_seeds)), "--out", index
        )
        cells = usage.output.split(": ")[-1].strip()
        yield whole(f"`index`, {cells} ({index.stat().st_size / 1e6:.0f} MB)", usage)
        usage = bench.python(HERE / "interface_sessions.py", "locator", queries, index, index)
        yield Row(
            f"pipeline, one more description, {cells}",
            json.loads(usage.output)["one_more"] * 1000,
            " ms",
            usage,
            target,
        )
        yield whole("`locate`, that index", bench.cli("locate", index, "The pose is north of a gray building."))
    for side in (90, 280):
        _, usage = bench.build("city", "--cities", 1, "--side", side, "--seed", bench.seed)
        yield whole(f"`build city`, {usage.output.splitlines()[0].split(': ')[-1]}", usage)


CASES = {
    case.__name__: case
    for case in (nr3d, pipeline, mistakes, ground, scans, build, train, evaluate, export, space, segment, locate)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=CASES, default=list(CASES), metavar="NAME", help=", ".join(CASES))
    add("--data", type=existing_path, metavar="DIR", help="real data; the rows that need it are skipped without")
    add("--threads", type=positive_int, default=2, help="and workers, of each command (default: %(default)s)")
    add("--seed", type=positive_int, default=1 + secrets.randbelow(9999), help="of the inputs (default: a new one)")
    args = parser.parse_args()
    torch.set_num_threads(1)

    print(f"`--seed {args.seed} --threads {args.threads}`, PyTorch {torch.__version__}\n")
    print("| what | measured | peak memory | floor | goal | meets |\n|---|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        bench = Bench(Path(folder), args.seed, args.threads, args.data)
        try:
            for row in (row for name in args.only for row in CASES[name](bench)):
                print(f"| {' | '.join(row.cells())} |", flush=True)
        except ChildProcessError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
