import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dataset_scripts.synthetic.exact_labels import exact_label_cases
from modeling_cot3dref import Scene

PLACES = {"bed": 0, "end table": 1, "near table": 3, "far table": 6}
BOXES = np.array([[x, 0, 0.4, 0.8, 0.8, 0.8] for x in PLACES.values()])
ROOM = Scene(tuple(PLACES), ("bed", "end table", "table", "table"), BOXES)


@given(st.integers(0, 1000))
def test_the_very_label_wins_although_its_kin_is_nearer(seed):
    cases = list(exact_label_cases(ROOM, 5, np.random.default_rng(seed)))
    assert {chain.anchors[0].object_id for *_, chain in cases} == {"bed", "end table"}
    for text, target, chain in cases:
        assert target == ("far table" if " from " in text else "near table")
        assert [text[slice(*span)] for span in (chain.target_span, chain.anchors[0].span)] == [
            "table",
            chain.anchors[0].object_id,
        ]
        # The nearest table is 2.2 m from the bed.
        assert not text.endswith(("near the bed", "close to the bed", "next to the bed"))
