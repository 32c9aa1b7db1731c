"""What a backbone must do. It fuses objects with words and knows nothing of chains."""

from collections.abc import Sequence

from torch import Tensor, nn

from .nn.layers import JointEncoder
from .structures import Fused, SceneEncoding, Trace, Words, per_sentence


class Backbone(nn.Module):
    """Built as `Backbone(config, object_size)`, where `object_size` is the width of the object encoder's output."""

    needs_layout = False  # Whether the scene needs a `layout`.
    trains_with_images = False  # Whether training fills its `images`.
    num_side_streams = 0  # How many `side_streams` it returns in training.

    def encode_scene(self, scene: SceneEncoding) -> Tensor | tuple[Tensor, Tensor]:
        """The work that needs no words: `scene.objects` (S, N, object_size) -> (S, N, D), which is then classified.

        A second tensor, if there is one, comes back to `forward` as `scene.prepared`.
        """
        raise NotImplementedError

    def forward(self, scene: SceneEncoding, words: Words) -> Fused:
        """Here `scene.objects` is what `encode_scene` returned."""
        raise NotImplementedError

    def traced(self, scene: SceneEncoding, words: Words) -> Fused:
        """As `forward`, with the `trace` that `output_hidden_states` and `output_attentions` show.

        If `forward` leaves none, it has the objects before and after, and no attention.
        """
        fused = self(scene, words)
        ends = [per_sentence(scene.objects, len(fused.objects)), fused.objects]
        return fused if fused.trace else fused._replace(trace=Trace(ends, [], []))


class TracingBackbone(Backbone):
    """Its `forward` fills the `trace` that it is given."""

    def forward(self, scene: SceneEncoding, words: Words, trace: Trace | None = None) -> Fused:
        raise NotImplementedError

    def traced(self, scene: SceneEncoding, words: Words) -> Fused:
        trace = Trace([], [], [])
        return self(scene, words, trace)._replace(trace=trace)


def run_joint_layers(
    encoder: JointEncoder, parts: Sequence[Tensor], bias: Tensor, trace: Trace | None, words_first: bool = True
) -> tuple[Tensor, ...]:
    """Run `encoder`, and add its objects' share to `trace`. They are the first of `parts`, or follow the words."""
    if trace is None:
        return encoder(parts, bias)
    record: list[Tensor] = []
    fused = encoder(parts, bias, record)
    start = parts[0].shape[1] * words_first
    objects = slice(start, start + parts[words_first].shape[1])
    first = 2 if trace.states else 0  # An earlier encoder's output is this one's input.
    trace.states.extend(states[:, objects] for states in record[first::2])
    trace.on_objects.extend(weights[:, :, objects, objects] for weights in record[1::2])
    trace.on_words.extend(weights[:, :, objects, :start] for weights in record[1::2] if words_first)
    return fused
