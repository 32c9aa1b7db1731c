import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_scripts.lexicon import held_out_names, is_known, means, might_mean, other_labels, thing_of, things, traits
from dataset_scripts.lexicon.plurals import plural
from dataset_scripts.synthetic.language.nouns import nouns_for


def test_entries_are_whole():
    assert len(things()) > 1000
    for thing in things().values():
        assert set(thing.traits) <= set(traits()) and thing.rooms
        assert thing.place in ("floor", "surface", "wall", "ceiling", "structure")
        assert len(thing.size) == 3 and 0 < min(thing.size) <= max(thing.size) < 15
    assert {trait.type for trait in traits().values()} == {"kind", "use", "part", "material"}


@pytest.mark.parametrize(
    ("label", "name"),
    [("Sofa_2", "couch"), ("fridges", "refrigerator"), ("NightStand", "nightstand"), ("wobbly desk", "desk")],
)
def test_a_label_is_found_however_it_is_written(label, name):
    assert thing_of(label).name == name


@pytest.mark.parametrize(
    ("phrase", "label", "surely", "possibly"),
    [
        ("sofas", "Couch_1", True, True),
        ("mug", "cup", True, True),
        ("chair", "armchair", True, True),
        ("chair 3", "chair", True, True),
        ("something to sit on", "stool", True, True),
        ("the object with wheels", "office chair", True, True),
        ("appliances", "microwave", True, True),
        ("office chair", "chair", False, True),
        ("wheels", "chair", False, True),
        ("sink", "faucet", False, True),
        ("piano", "wobbly piano", False, True),
        ("thing", "lamp", False, True),
        ("pillow", "plant", False, False),
        ("something to sit on", "lamp", False, False),
        ("office chair", "armchair", False, False),
    ],
)
def test_what_a_phrase_means(phrase, label, surely, possibly):
    assert (means(phrase, label), might_mean(phrase, label)) == (surely, possibly)


def test_only_words_of_the_lexicon_are_known():
    assert all(map(is_known, ("Settees", "to sit on", "a place where you sleep", "wooden thing", "sit down")))
    assert not any(map(is_known, ("one", "thing", "blorp", "chiar")))
    assert thing_of("blorp") is None and other_labels("blorp") == ()


@given(st.sampled_from(sorted(things())))
def test_every_noun_for_a_thing_means_it(name):
    assert all(means(noun, name) and might_mean(plural(noun), name) for noun in nouns_for(name))


def test_held_out_names_are_never_used():
    held_out = held_out_names()
    assert 0.04 < len(held_out) / sum(len(thing.synonyms) for thing in things().values()) < 0.06
    assert all(means(synonym, name) for synonym, name in held_out.items())
    used = {noun for name in things() for noun in (*nouns_for(name), *other_labels(name))}
    assert used.isdisjoint(held_out) and {"sofa", "fridge", "bin", "television"} <= used


@pytest.mark.parametrize(
    ("noun", "nouns"),
    [("shelf", "shelves"), ("battery", "batteries"), ("toy", "toys"), ("piece of art", "pieces of art")],
)
def test_plurals(noun, nouns):
    assert plural(noun) == plural(nouns) == nouns
