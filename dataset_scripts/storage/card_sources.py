"""What a card says about each source of sentences and each source of chains."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SourceText:
    title: str
    summary: str
    selection: str
    license: str
    terms: str


_SCANNET_SPLITS = (
    "`test` lies in the scans of the val list. `validation` is every tenth of the sorted rooms of the train list, and "
    "no `train` row uses those rooms."
)
_REFERIT3D_FILTERS = (
    "As in the CoT3DRef paper, a row is kept if it mentions the target's class and has at most 24 tokens; "
    f"`correct_guess` is stored but not applied. {_SCANNET_SPLITS}"
)
_SCANNET_TERMS = (
    "The rooms are from ScanNet (Dai et al., CVPR 2017), whose terms allow non-commercial research only: do not pass "
    "on the `scenes` config. Chains of anchors follow CoT3DRef (Bakr et al., ICLR 2024)."
)
_REFERIT3D_TERMS = (
    f"The sentences are from ReferIt3D (Achlioptas et al., ECCV 2020) and keep its terms. {_SCANNET_TERMS}"
)

SOURCES = {
    "nr3d": SourceText(
        "Nr3D with chains of anchors",
        "Sentences that people wrote to single out one object in a scanned room.",
        f"{_REFERIT3D_FILTERS} Rows without the `mentions_target_class` flag are unverified, and only train. "
        "Where `all_sentences` is set below, `train` and `validation` keep every row, and `outside_benchmark` marks "
        "those that the filters would drop.",
        "other",
        _REFERIT3D_TERMS,
    ),
    "sr3d": SourceText(
        "Sr3D with chains of anchors",
        "Sentences from templates, each placing one object of a scanned room by its relation to one or two others.",
        f"{_REFERIT3D_FILTERS} Sr3D+ rows whose target has no distractor only train.",
        "other",
        _REFERIT3D_TERMS,
    ),
    "scanrefer": SourceText(
        "ScanRefer with chains of anchors",
        "Descriptions that people wrote of one object in a scanned room.",
        f"No description is left out for its length. {_SCANNET_SPLITS}",
        "cc-by-nc-sa-3.0",
        "The descriptions are from ScanRefer (Chen et al., ECCV 2020), under CC BY-NC-SA 3.0. Given anchors are the "
        f"work of the annotators of ScanEnts3D (Abdelreheem et al., 2022). {_SCANNET_TERMS}",
    ),
    "multi3drefer": SourceText(
        "Multi3DRefer with chains of anchors",
        "Descriptions that fit no object, one or several in a scanned room.",
        "Every description is kept. `absence` is `kind` for the type `zt_wo_d` and `relation` for `zt_w_d`. "
        f"{_SCANNET_SPLITS}",
        "other",
        "The descriptions are from Multi3DRefer (Zhang, Gong and Chang, ICCV 2023) and keep its terms. It builds on "
        f"ScanRefer (Chen et al., ECCV 2020), which is under CC BY-NC-SA 3.0. {_SCANNET_TERMS}",
    ),
    "beacon3d": SourceText(
        "Beacon3D grounding with chains of anchors",
        "Short sentences that people wrote, each fitting one object or several in a scanned room.",
        "Every row is in `test`.",
        "other",
        f"The sentences are from Beacon3D (Huang et al., CVPR 2025) and keep its terms. {_SCANNET_TERMS}",
    ),
    "everyday": SourceText(
        "Everyday sentences about scanned rooms",
        "Freely worded sentences: other names, uses, commands, questions and typing errors. Some fit several objects, "
        "some none, and some mention things that are not there.",
        "The sentences, targets and anchors are model-labelled: a language model wrote them from each room's table of "
        "labels, boxes and colours, and no person checked them. `validation` is every tenth of the sorted rooms of "
        "ScanNet's train list, and no `train` row uses those rooms.",
        "other",
        f"The sentences are CoT3DRef's own. {_SCANNET_TERMS}",
    ),
    "game": SourceText(
        "A reference game in generated rooms",
        "Freely worded sentences, most of which tell one object from two to six of its class.",
        "The sentences, targets and anchors are model-labelled: a language model wrote them from each room's table of "
        "labels, boxes and colours, and no person checked them. Every tenth room validates.",
        "apache-2.0",
        "The sentences and rooms are CoT3DRef's own, and under Apache-2.0.",
    ),
    "custom": SourceText(
        "3D grounding sentences with chains of anchors",
        "Sentences about objects in rooms.",
        "Splits come from the source's `split` column. Without one, every tenth of the sorted train rooms validates, "
        "and `test` lies in the scans of the val list, if one was given.",
        "unknown",
        "The sentences and rooms keep the terms of whoever made them. State those here before you publish.",
    ),
    "generated": SourceText(
        "Generated 3D grounding sentences",
        "Sentences that a program wrote, each singling out one object in a room. No person wrote or checked them.",
        "A room's sentences all lie in one split.",
        "other",
        "Generated rooms and their sentences are under Apache-2.0. Where `rooms` is `given` above, the dataset keeps "
        "the terms of those rooms; ScanNet's (Dai et al., CVPR 2017) allow non-commercial research only.",
    ),
}

CHAIN_METHODS = {
    "none": "No anchors were labelled: each `path` holds the target alone.",
    "given": (
        "The anchors are the source's own. Where it gives ids alone, as Sr3D does, spans are where their names stand. "
        "ScanEnts3D's, and those marked in a sentence, have no order or relations, so the last one mentioned comes "
        "first; phrases for the target or the whole room are not anchors."
    ),
    "generated": "Each sentence was written from its chain, so the chains are exact by construction.",
    "pseudo": (
        "The chains are model-labelled: a parser finds the objects and relations in the sentence, orders them, and "
        "places them in the room by geometry, starting from the true target. That holds for `test` too, so agreement "
        "with these chains is not anchor accuracy, and they must not be shown to a model under test."
    ),
}

# Those whose names do not read as "the subject is NAME the object".
RELATION_MEANINGS = {
    "closest": "is the nearest of its kind to the object",
    "farthest": "is the farthest of its kind from the object",
    "far": "is far from the object",
    "between": "is between the objects",
    "supporting": "has the object on it",
    "with": "has or holds the object",
    "faces": "is turned towards the object",
    "facing": "is described by someone who faces the object",
    "seen_from": "is described by someone who stands at the object",
    "in_corner": "is in a corner of the room",
    "related": "is tied to the object in some other way, as in 'second from the door'",
}
