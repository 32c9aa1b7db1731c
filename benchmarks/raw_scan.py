"""Segment a raw scan, and compare the boxes with its true ones. See docs/segmentation.md."""

import argparse

from cot3dref import DEFAULT_SEGMENTER, load_pipeline
from cot3dref.cli.arguments import add_model_argument, existing_path, quiet_libraries
from cot3dref.evaluation.instances import box_figures, match_boxes
from modeling_cot3dref import SEGMENTATION, load_scene


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scan", type=existing_path)
    parser.add_argument("objects", type=existing_path, help="an object table that has the scan")
    add_model_argument(parser, DEFAULT_SEGMENTER)
    args = parser.parse_args()
    quiet_libraries()
    found = load_pipeline(args.model, SEGMENTATION)(args.scan)
    truth = load_scene(args.objects, found.scan_id)
    hits = match_boxes(found, truth)
    print(f"{len(found)} objects found")
    for label, hit in zip(truth.labels, hits, strict=True):
        print(f"  {label}: {'missed' if hit is None else 'found' if hit else 'found under another label'}")
    for name, figure in box_figures(hits).items():
        print(f"{name.replace('_', ' ')}: {figure['value']:.1%} of {figure['count']}")


if __name__ == "__main__":
    main()
