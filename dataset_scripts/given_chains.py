"""Chains that need no labeller: the source's own anchors, or the target alone."""

from dataclasses import replace

from dataset_scripts.chain import NO_OBJECT, NO_SPAN, Anchor, Chain, Relation
from dataset_scripts.sources.annotation import Annotation, GivenAnchor
from dataset_scripts.sources.name_spans import find_names
from modeling_cot3dref.scenes.box_geometry import box_distances
from modeling_cot3dref.scenes.scene import Scene, class_name


def target_only_chain(annotation: Annotation, scene: Scene) -> Chain:
    span = annotation.target_span
    if annotation.target_ids:
        name = class_name(scene.labels[scene.index_of(annotation.target_id)])
    else:
        name = annotation.utterance[slice(*span)].lower() or annotation.target_label or ""
    return Chain(name, find_names(annotation.utterance, [name])[0] if span == NO_SPAN else span)


def given_chain(annotation: Annotation, scene: Scene) -> Chain:
    anchors = tuple(_place(anchor, annotation, scene) for anchor in annotation.anchors or ())
    steps, chain = tuple(range(len(anchors))), target_only_chain(annotation, scene)
    _, *mentions = find_names(annotation.utterance, [chain.target_name, *(anchor.name for anchor in anchors)])
    return replace(
        chain,
        anchors=tuple(
            replace(anchor, span=mention) if anchor.span == NO_SPAN else anchor
            for anchor, mention in zip(anchors, mentions, strict=True)
        ),
        relations=(Relation(len(anchors), annotation.relation, steps),) if annotation.relation else (),
        other_orders=(steps[::-1],) if annotation.relation == "between" and len(steps) == 2 else (),
    )


def _place(anchor: GivenAnchor, annotation: Annotation, scene: Scene) -> Anchor:
    """Of several objects ("the two chairs"), the one nearest to the target comes first."""
    positions = [scene.index_of(object_id) for object_id in anchor.object_ids if object_id in scene]
    if not positions:
        return Anchor(annotation.utterance[slice(*anchor.span)].lower(), anchor.span, NO_OBJECT, (), "missing")
    if len(positions) > 1 and annotation.target_ids:
        boxes = scene.aligned_boxes
        distances = box_distances(boxes[positions], boxes[scene.index_of(annotation.target_id)])
        positions = [positions[rank] for rank in distances.argsort(kind="stable")]
    ids = tuple(scene.object_ids[position] for position in positions)
    return Anchor(class_name(scene.labels[positions[0]]), anchor.span, ids[0], ids, "given")
