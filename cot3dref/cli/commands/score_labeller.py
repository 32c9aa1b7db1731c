"""Measure the pseudo-labeller against ScanEnts3D's anchors, Sr3D's anchors and a reference order."""

import argparse
import json
import random
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from cot3dref.cli.arguments import existing_path, positive_int
from cot3dref.cli.llm_options import add_llm_arguments, llm_orderer

if TYPE_CHECKING:
    from dataset_scripts.pseudo_labels import LlmOrderer
    from dataset_scripts.sources.annotation import Annotation
    from modeling_cot3dref.scenes.scene import Scene

Item = TypeVar("Item")

TITLES = {"scanrefer": "ScanRefer against ScanEnts3D", "sr3d": "Sr3D without its anchor columns"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--scenes", nargs="+", type=existing_path, required=True, help="object tables, scans or folders of scans")
    add("--scanrefer", type=existing_path, metavar="FILE", help="ScanEnts3D's ScanRefer JSON, or the zip")
    add("--sr3d", type=existing_path, metavar="FILE", help="an Sr3D CSV")
    add("--orders", type=existing_path, metavar="FILE", help="a CSV of stimulus_id, utterance, referential_order")
    add("--splits", type=existing_path, help="folder with ScanNet's split lists; without it every row is scored")
    add("--split", choices=["train", "test"], help="of --scanrefer and --sr3d; test is ScanNet's val (default: test)")
    add("--sample", type=positive_int, metavar="N", help="score N random rows of each file")
    add_llm_arguments(parser)
    add("--json", action="store_true", help="print the figures as JSON")


def run(args: argparse.Namespace) -> None:
    from dataset_scripts.sources.referit3d import read_sr3d
    from dataset_scripts.sources.scanrefer import read_scanrefer
    from modeling_cot3dref.scene_loading import load_scenes

    _check_options(args)
    llm = llm_orderer(args)
    scenes = load_scenes(args.scenes)
    figures: dict[str, Any] = {}
    for name, read in (("scanrefer", read_scanrefer), ("sr3d", read_sr3d)):
        if path := getattr(args, name):
            figures[name] = _anchor_figures(_sample(_in_split(read(path), path, args), args.sample), scenes)
    if args.orders:
        figures["order"] = _order_figures(args, scenes, llm)
    print(json.dumps(figures, indent=2) if args.json else _report(figures))


def _check_options(args: argparse.Namespace) -> None:
    from modeling_cot3dref.errors import InputError

    if not (args.scanrefer or args.sr3d or args.orders):
        raise InputError("nothing to score against: pass --scanrefer, --sr3d or --orders")
    for option, needed in (("split", "splits"), ("llm", "orders")):
        if getattr(args, option) and not getattr(args, needed):
            raise InputError(f"--{option.replace('_', '-')} needs --{needed}")


def _in_split(rows: list["Annotation"], path: Path, args: argparse.Namespace) -> list["Annotation"]:
    from dataset_scripts.splits import read_splits
    from modeling_cot3dref.errors import InputError

    if args.splits:
        wanted = ("train", "validation") if args.split == "train" else ("test",)
        splits = read_splits(args.splits)
        rows = [row for row in rows if splits.get(row.scan_id) in wanted]
    if not rows:
        raise InputError(f"{path}: has no rows" + (f" in the {args.split or 'test'} split" if args.splits else ""))
    return rows


def _sample(rows: list[Item], size: int | None) -> list[Item]:
    return random.Random(0).sample(rows, size) if size and size < len(rows) else rows


def _anchor_figures(rows: Sequence["Annotation"], scenes: Mapping[str, "Scene"]) -> dict[str, Any]:
    from dataset_scripts.pseudo_labels import PLACERS, PseudoLabeller
    from dataset_scripts.pseudo_labels.scoring import label_rows, score_anchors, score_sources

    chains = {name: label_rows(PseudoLabeller(name), rows, scenes) for name in PLACERS}
    scores = {name: score_anchors(rows, chains[name], scenes) for name in PLACERS}
    return {"rows": len(rows), "placers": scores, "sources": score_sources(rows, chains["joint"])}


def _order_figures(args: argparse.Namespace, scenes: Mapping[str, "Scene"], llm: "LlmOrderer | None") -> dict[str, Any]:
    from dataset_scripts.pseudo_labels import PseudoLabeller
    from dataset_scripts.pseudo_labels.ordering import order_by_graph
    from dataset_scripts.pseudo_labels.reference_orders import read_reference_orders
    from dataset_scripts.pseudo_labels.scoring import label_rows, score_orders

    references = _sample(read_reference_orders(args.orders), args.sample)
    chains = label_rows(PseudoLabeller(orderer=llm or order_by_graph), [row for row, _ in references], scenes)
    figures = score_orders(chains, [order for _, order in references])
    return figures | ({"llm_fallbacks": llm.fallbacks} if llm else {})


def _report(figures: dict[str, Any]) -> str:
    blocks = [_anchor_table(TITLES[name], figures[name]) for name in TITLES if name in figures]
    if order := figures.get("order"):
        lines = ["Order: normalised edit distance over the names that both mention"]
        for suffix, rows in (("", "all"), ("_two_or_more", "2 or more names"), ("_three_or_more", "3 or more names")):
            lines.append(f"{rows:<16}{_cell(order['distance' + suffix], 3)}  ({order['rows' + suffix]:,} rows)")
        if "llm_fallbacks" in order:
            lines.append(f"{order['llm_fallbacks']:,} rows had no valid reply and keep the graph's order")
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def _anchor_table(title: str, figures: dict[str, Any]) -> str:
    lines = [
        f"{title}: {figures['rows']:,} rows",
        f"{'':<12}{'all anchors':>22}{'class not unique':>22}",
        f"{'placer':<12}" + f"{'precision':>11}{'recall':>11}" * 2,
    ]
    for placer, subsets in figures["placers"].items():
        cells = (_cell(subset[measure], 1) for subset in subsets.values() for measure in ("precision", "recall"))
        lines.append(f"{placer:<12}{''.join(cells)}")
    lines.append(f"\n{'joint':<12}{'share':>11}{'pick right':>11}{'any right':>11}")
    for source, measures in figures["sources"].items():
        lines.append(f"{source:<12}{''.join(_cell(value, 1) for value in measures.values())}")
    return "\n".join(lines)


def _cell(value: float | None, decimals: int) -> str:
    return f"{'-' if value is None else f'{value:.{decimals}f}':>11}"
