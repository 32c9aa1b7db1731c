"""The grounding model."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.utils import ModelOutput, can_return_tuple

from .backbone import Backbone
from .configuration_cot3dref import CoT3DRefConfig
from .errors import InputError
from .grounding.backbones.lar import LookAroundBackbone
from .grounding.backbones.mvt import MultiViewBackbone
from .grounding.backbones.relational import RelationalBackbone
from .grounding.backbones.sat import SemanticsAssistedBackbone
from .grounding.backbones.vil import SpatialBackbone
from .grounding.chain.head import ChainHead
from .grounding.chain.losses import class_loss, name_loss, referring_loss
from .grounding.chain.released import ReleasedHead
from .grounding.context_layers import ContextEncoder
from .grounding.encoders.labels import LabelEncoder
from .grounding.encoders.points import PointEncoder
from .grounding.encoders.text import TextEncoder
from .grounding.name_matching import NameAdapter, match_words, name_vectors, unit
from .grounding.own_backbone import AUTO_NAME, load_backbone, save_backbone
from .grounding.scene_context import describe_context
from .grounding.spatial_features import describe_layout, first_equal, with_likely_classmates
from .hub.model import TaskModel
from .hub.remote_code import save_flattened
from .nn.layers import mlp
from .nn.padding import MASKED
from .structures import (
    ChainLabels,
    Fused,
    GivenNames,
    ImageInputs,
    Layout,
    Naming,
    SceneEncoding,
    Trace,
    Words,
    per_sentence,
)

OBJECT_ENCODERS: dict[str, type[nn.Module]] = {"labels": LabelEncoder, "points": PointEncoder}
BACKBONES: dict[str, type[Backbone]] = {
    "relational": RelationalBackbone,
    "mvt": MultiViewBackbone,
    "sat": SemanticsAssistedBackbone,
    "lar": LookAroundBackbone,
    "vil": SpatialBackbone,
}
BUILT_IN_BACKBONES = tuple(BACKBONES.values())
CHAIN_HEADS: dict[str, type[nn.Module]] = dict.fromkeys(("none", "parallel", "causal", "non_causal"), ChainHead)
CHAIN_HEADS["released"] = ReleasedHead

LOWEST_SCORE = 1e-4
GIVEN_LABEL_WEIGHT = 8
FITS_WEIGHT = 0.3


@dataclass
class CoT3DRefOutput(ModelOutput):
    """For B sentences, N objects, T word pieces and M steps. Anchors fill the first steps; the target is the last.

    Args:
        loss: The weighted sum of `losses`, if `labels` or `chains` were given.
        logits: (B, N) each object's log-probability of being the target.
        chain: (B, M) the position of each step's object, or -1 for a step that the sentence does not have.
        chain_logits: (B, M, N) each anchor's log-probabilities given the steps before it, then `logits`.
            The `released` head's are not normalised.
        parallel_logits: (B, M, N) the parallel referring head's, which do not depend on any choice.
        word_logits: (B, M, T) which word pieces each step stands for.
        presence: (B,) the probability that the target is in the room.
        found: (B,) whether that reaches `config.found_threshold` or, with `exact_label_bonus`, a label is quoted.
        kind_presence: (B,) the probability that anything of the target's kind is there, as described or not.
        fits: (B, N) the probability that each object fits the sentence, with `verification`.
        unmatched: (B, T) the probability that nothing in the scene fits each word piece, with `verification`.
        class_logits: (S, N, C) each object's class, among `config.class_names`.
        object_features: (S, N, F) the object encoder's output.
        last_hidden_state: (B, N, D) the backbone's fused object features.
        losses: Each loss by name, unweighted.
        trace: The states and attention of `vil`'s layers, if it follows a labelled chain.
        hidden_states: (B, N, D) the objects before the backbone's layers and after each, with `output_hidden_states`.
        attentions: (B, H, N, N) each of those layers' attention from objects to objects, with `output_attentions`.
        cross_attentions: (B, H, N, T) their attention from objects to word pieces.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    chain: Tensor | None = None
    chain_logits: Tensor | None = None
    parallel_logits: Tensor | None = None
    word_logits: Tensor | None = None
    presence: Tensor | None = None
    found: Tensor | None = None
    kind_presence: Tensor | None = None
    fits: Tensor | None = None
    unmatched: Tensor | None = None
    class_logits: Tensor | None = None
    object_features: Tensor | None = None
    last_hidden_state: Tensor | None = None
    losses: dict[str, Tensor] | None = None
    trace: Trace | None = None
    hidden_states: tuple[Tensor, ...] | None = None
    attentions: tuple[Tensor, ...] | None = None
    cross_attentions: tuple[Tensor, ...] | None = None


Part = TypeVar("Part")


def _choose(parts: Mapping[str, Part], config: CoT3DRefConfig, setting: str) -> Part:
    name = getattr(config, setting)
    if name not in parts:
        raise InputError(f"{setting} is {name!r}, but must be one of {', '.join(parts)}")
    return parts[name]


def _registered_backbone(config: CoT3DRefConfig) -> type[Backbone]:
    if AUTO_NAME in getattr(config, "auto_map", {}) and BACKBONES.get(config.backbone) in (None, *BUILT_IN_BACKBONES):
        raise InputError(
            f"{config.name_or_path}: its backbone {config.backbone!r} is code that was saved with it; "
            "to run that, pass trust_remote_code=True, or --trust-remote-code to a command"
        )
    return _choose(BACKBONES, config, "backbone")


def _checked_positions(labels: Any, logits: Tensor) -> Tensor:
    positions = torch.as_tensor(labels, device=logits.device)
    if positions.shape != logits.shape[:1] or positions.is_floating_point():
        raise InputError(f"labels must be {len(logits)} whole numbers: the position of each sentence's target")
    return positions.long()


def _layer_outputs(fused: Fused, with_states: bool | None, with_attentions: bool | None) -> dict[str, Any]:
    outputs = {}
    if with_states and fused.trace:
        outputs["hidden_states"] = (*fused.trace.states[:-1], fused.objects)
    if with_attentions and fused.trace:
        outputs |= {"attentions": tuple(fused.trace.on_objects), "cross_attentions": tuple(fused.trace.on_words)}
    return outputs


class CoT3DRefModel(TaskModel):
    """Finds the object that a sentence describes, by way of the anchors that it mentions."""

    config_class = CoT3DRefConfig
    base_model_prefix = "cot3dref"
    supports_gradient_checkpointing = True
    accepts_loss_kwargs = False

    def __init__(
        self,
        config: CoT3DRefConfig,
        text_model: PreTrainedModel | None = None,
        backbone_class: type[Backbone] | None = None,
    ) -> None:
        super().__init__(config)
        self.text_encoder = TextEncoder(config, text_model)
        self.object_encoder: Any = _choose(OBJECT_ENCODERS, config, "object_encoder")(config)
        object_size: Any = self.object_encoder.output_size
        self.backbone = (backbone_class or _registered_backbone(config))(config, object_size)
        self.chain_head = _choose(CHAIN_HEADS, config, "chain_head")(config)
        same_width = config.text_size == config.hidden_size
        self.class_mapping = None if same_width else nn.Linear(config.text_size, config.hidden_size, bias=False)
        width, streams = config.hidden_size, range(self.backbone.num_side_streams)
        self.side_heads = nn.ModuleList(mlp(width, width, config.num_steps) for _ in streams)
        self.context_encoder = ContextEncoder(config, object_size) if config.scene_context else None
        self.name_adapter = NameAdapter(config) if config.name_adapter_size else None
        self.post_init()
        self._freeze()

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any = None, *args: Any, **kwargs: Any) -> Any:
        """With `trust_remote_code`, a backbone that was saved with the model is run from there."""
        if kwargs.get("trust_remote_code") and pretrained_model_name_or_path:
            kwargs["backbone_class"] = load_backbone(pretrained_model_name_or_path, kwargs)
        loaded = super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)
        (loaded[0] if isinstance(loaded, tuple) else loaded)._freeze()  # Loading makes every weight trainable again.
        return loaded

    def save_pretrained(self, save_directory: str | os.PathLike, *args: Any, **kwargs: Any) -> Any:
        if type(self.backbone) not in BUILT_IN_BACKBONES:
            save_flattened(Path(__file__), Path(save_directory))  # First, since its imports are pointed at these.
            others = {name: path for name, path in getattr(self.config, "auto_map", {}).items() if name != AUTO_NAME}
            self.config.auto_map = others | save_backbone(type(self.backbone), Path(save_directory))
        return super().save_pretrained(save_directory, *args, **kwargs)

    def _freeze(self) -> None:
        if self.config.freeze_text_encoder:
            self.text_encoder.requires_grad_(False)
        if self.config.freeze_object_encoder:
            self.object_encoder.requires_grad_(False)

    def train(self, mode: bool = True) -> "CoT3DRefModel":
        super().train(mode)
        self.object_encoder.train(mode and not self.config.freeze_object_encoder)
        return self

    def encode_scene(
        self,
        boxes: Tensor,
        object_mask: Tensor,
        colors: Tensor | None = None,
        label_token_ids: Tensor | None = None,
        label_indices: Tensor | None = None,
        points: Tensor | None = None,
        scores: Tensor | None = None,
        viewpoints: Tensor | None = None,
        filler_mask: Tensor | None = None,
        images: ImageInputs | None = None,
        zones: Tensor | None = None,
        room_indices: Tensor | None = None,
        own_token_ids: Tensor | None = None,
    ) -> SceneEncoding:
        """Everything that does not depend on the sentence. Pass the result to `forward` for each new one.

        Args:
            boxes: (S, N, 6) axis-aligned centre and size, in metres.
            object_mask: (S, N) false for padding and fillers.
            colors: (S, N, 3) in 0-1, NaN where unknown or padded.
            label_token_ids: (K, L) the distinct labels' word pieces, padded with -1. For `labels` models.
            label_indices: (S, N) each object's row in `label_token_ids`.
            points: (S, N, P, 6) normalised xyz and rgb. For `points` models.
            scores: (S, N) a detector's confidence; NaN for a label that is no guess.
            viewpoints: (S, 3) the speaker's x, y and heading; NaN where unknown.
            filler_mask: (S, N) made-up objects, which are seen like the others but are never an answer.
            images: For training `sat`.
            zones: (S, N) the room that each object seems to be in, from 0. This and the rest need `scene_context`.
            room_indices, own_token_ids: As `rooms` and `own_token_ids` of `GivenNames`.
        """
        boxes, mask = boxes.float(), object_mask.bool()
        seen = mask if filler_mask is None else mask | filler_mask.bool()
        colors = torch.full_like(boxes[..., :3], torch.nan) if colors is None else colors.float()
        scores = torch.full_like(boxes[..., 0], torch.nan) if scores is None else scores.float()
        log_priors = scores.nan_to_num(1).clamp(LOWEST_SCORE, 1).log().masked_fill(~seen, MASKED)
        given, names = None, boxes.new_zeros(1, 3, self.config.text_size, dtype=self.dtype)
        if self.config.object_encoder == "labels":
            if label_token_ids is None or label_indices is None:
                raise InputError("this model reads labels, and got none")
            given = GivenNames(label_token_ids.to(boxes.device), label_indices, room_indices, own_token_ids)
            pieces = [[token for token in name if token >= 0] for name in label_token_ids.tolist()]
            names = self.text_encoder.encode_names(pieces)
            labels, kinds = names[label_indices], first_equal(label_indices)
            objects = self.object_encoder(labels[:, :, 0], colors.to(self.dtype), zones)
        else:
            if points is None:
                raise InputError("this model reads points, and got none")
            points = points.to(self.dtype)
            objects = self.object_encoder(points, seen)
            labels = names.expand(*mask.shape, -1, -1)
            kinds = torch.arange(mask.shape[1], device=mask.device).expand_as(mask)

        directions = unit(labels[:, :, 0].detach())
        scene = SceneEncoding(objects, boxes, mask, log_priors, objects, given, points=points, images=images)
        if self.backbone.needs_layout or self.config.chain_geometry or self.config.verification:
            cosines, may_be_home = directions @ directions.mT, self.config.scene_context
            layout = describe_layout(boxes, mask, colors, kinds, cosines, viewpoints, zones, may_be_home)
            scene = scene._replace(layout=Layout(*(features.to(objects.dtype) for features in layout)))
        if self.context_encoder is not None:
            rooms = torch.zeros_like(labels[:, :, :2])
            if room_indices is not None:
                rooms = names[room_indices, :2].detach() * (room_indices >= 0)[..., None, None]
            context = describe_context(boxes, mask, colors, zones, kinds, scores, viewpoints, directions, rooms)
            scene = scene._replace(objects=objects + self.context_encoder(context), context=context)
        encoded = self.backbone.encode_scene(scene)
        objects, prepared = encoded if isinstance(encoded, tuple) else (encoded, None)
        naming = self._name_objects(objects, names, labels, directions)
        if scene.layout is not None:
            scene = scene._replace(layout=with_likely_classmates(scene.layout, naming.class_logits))
        return scene._replace(objects=objects, prepared=prepared, naming=naming)

    def _name_objects(self, objects: Tensor, names: Tensor, labels: Tensor, directions: Tensor) -> Naming:
        """`objects` (S, N, D), all given `names` (K, 3, E), and the objects' `labels` with their unit `directions`."""
        classes = self.text_encoder.encode_classes()
        class_logits = self._classify(objects, classes)
        if not self.config.name_matching:
            return Naming(classes, class_logits)
        class_logits = class_logits + GIVEN_LABEL_WEIGHT * directions @ unit(classes).T
        codes = None if self.name_adapter is None else self.name_adapter.name_codes(names)
        return Naming(classes, class_logits, name_vectors(labels, class_logits, classes).to(objects.dtype), codes)

    def _classify(self, objects: Tensor, classes: Tensor) -> Tensor:
        """MVT's classifier: the dot product of `objects` (S, N, D) with each class name (C, E) -> (S, N, C)."""
        if self.class_mapping is not None:
            classes = self.class_mapping(classes) * self.config.hidden_size**-0.5
        return objects @ classes.T

    def fuse(
        self,
        scene: SceneEncoding,
        input_ids: Tensor,
        attention_mask: Tensor | None,
        text_states: Tensor | None = None,
        traced: bool = False,
    ) -> tuple[Words, Fused]:
        """The text encoder's and the backbone's share of `forward`."""
        if len(input_ids) % len(scene.mask):
            raise InputError(f"{len(input_ids)} sentences cannot be shared evenly among {len(scene.mask)} scenes")
        attention_mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        words = self.text_encoder(input_ids, attention_mask, text_states)
        if self.config.name_matching:
            words = words._replace(matches=match_words(words, scene, self.name_adapter))
        return words, self.backbone.traced(scene, words) if traced else self.backbone(scene, words)

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        pins: Tensor | None = None,
        labels: Tensor | ChainLabels | None = None,
        scene_encoding: SceneEncoding | None = None,
        text_states: Tensor | None = None,
        chains: Mapping[str, Any] | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        **scene_inputs: Any,
    ) -> CoT3DRefOutput:
        """Ground B sentences in S scenes. B is a multiple of S, and sentence b is about scene `b // (B // S)`.

        Args:
            input_ids, attention_mask: (B, T)
            pins: (B, K) the position of the object that the k-th step of the chain must take, or -1.
            labels: (B,) each target's position among its scene's objects, or -100. The loss is then the cross-entropy
                of `logits`, and the model finds its own anchors. With `ChainLabels`, it follows the labelled ones.
            scene_encoding: The result of `encode_scene`, in place of `scene_inputs`.
            text_states: (B, T, E) the frozen text encoder's output, if it is at hand.
            chains: `ChainLabels` as plain dicts, which `Trainer` can move. In training they replace `labels`. In
                evaluation they are not read, since true anchors would flatter the model.
            scene_inputs: The arguments of `encode_scene`.
        """
        output_attentions = self.config.output_attentions if output_attentions is None else output_attentions
        output_hidden_states = (
            self.config.output_hidden_states if output_hidden_states is None else output_hidden_states
        )
        if chains is not None and self.training:
            labels = ChainLabels.from_dicts(chains)
        followed = labels if isinstance(labels, tuple) else None

        scene = scene_encoding or self.encode_scene(**{name: x for name, x in scene_inputs.items() if x is not None})
        words, fused = self.fuse(
            scene, input_ids, attention_mask, text_states, output_attentions or output_hidden_states
        )
        result = self.chain_head(fused, scene, words, followed, pins)
        unnormalised = result.chain.log_probs[:, -1] / self.config.score_temperature
        logits = unnormalised.log_softmax(-1)

        losses = {} if followed is None else result.losses | self._backbone_losses(fused, scene, words, followed)
        if labels is not None and followed is None:
            losses["target"] = class_loss(logits, _checked_positions(labels, logits))
        last_step = unnormalised if self.config.chain_head == "released" else logits
        kind_presence, checks = result.presence_logits[:, -1].sigmoid(), result.checks
        presence = kind_presence if checks is None else kind_presence * checks.holds.sigmoid()
        assert scene.naming is not None
        return CoT3DRefOutput(
            loss=self._total(losses) if losses else None,
            logits=logits,
            chain=result.chain.objects,
            chain_logits=torch.cat([result.chain.log_probs[:, :-1], last_step[:, None]], dim=1),
            parallel_logits=result.parallel_logits,
            word_logits=result.word_logits,
            presence=presence,
            found=(presence >= self.config.found_threshold) | result.is_quoted,
            kind_presence=kind_presence,
            fits=None if checks is None else checks.fits.sigmoid(),
            unmatched=None if checks is None else checks.unmatched.sigmoid(),
            class_logits=scene.naming.class_logits,
            object_features=scene.object_features,
            last_hidden_state=fused.objects,
            losses=losses or None,
            trace=None if followed is None else fused.trace,
            **_layer_outputs(fused, output_hidden_states, output_attentions),
        )

    def _backbone_losses(
        self, fused: Fused, scene: SceneEncoding, words: Words, labels: ChainLabels
    ) -> dict[str, Tensor]:
        assert scene.naming is not None
        losses = {"object_class": class_loss(scene.naming.class_logits, labels.object_classes)}
        if self.name_adapter is not None and labels.names is not None:
            at = torch.arange(len(words.bias), device=words.bias.device)[:, None], labels.names.positions
            logits = self.name_adapter(words.states[at], words.pieces[at], scene.naming.codes)
            losses["names"] = name_loss(logits, labels.names.meant)
        if fused.class_logits is not None:
            classes = per_sentence(labels.object_classes, len(fused.class_logits))
            losses["backbone_class"] = class_loss(fused.class_logits, classes)
        if fused.side_streams:
            log_priors = per_sentence(scene.log_priors, len(fused.objects))[:, None]
            streams = zip(self.side_heads, fused.side_streams, strict=True)
            side = [head(stream).float().mT + log_priors for head, stream in streams]
            losses["side"] = torch.stack([referring_loss(x, labels, self.config.anchor_weight) for x in side]).sum()
        if fused.loss is not None:
            losses["backbone"] = fused.loss
        return losses

    def _total(self, losses: dict[str, Tensor]) -> Tensor:
        weights = {
            "object_class": self.config.object_class_weight,
            "backbone_class": self.config.object_class_weight,
            "side": self.config.side_weight,
            "text_class": self.config.text_class_weight,
            "parallel": self.config.referring_weight,
            "chain": self.config.referring_weight,
            "fits": FITS_WEIGHT,
            "distractor": self.config.distractor_weight,
        }
        return torch.stack([weights.get(name, 1) * loss for name, loss in losses.items()]).sum()
