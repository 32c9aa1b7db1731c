"""The closed classes of English that the parser reads: grammar words, relation words and adjectives."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


INDEFINITE = _words("a an another some several many multiple no any")
NUMBERS = _words("two three four five six seven eight nine ten 2 3 4 5 6 7 8 9 10")
DETERMINERS = INDEFINITE | NUMBERS | _words("the this these those each every both all either")
POSSESSIVES = _words("its their")
PRONOUNS = _words("it them they itself")
DEMONSTRATIVES = _words("this these")

STOPS = _words(". ! ? ; :")
JOINERS = _words(", and or but & ( )")
RELATIVES = _words("that which who where")
COPULAS = _words("is are was be 's 're")
VERBS = COPULAS | _words("sits stands lies rests hangs appears seems will should would can has have got faces looks")
COMMANDS = _words("choose select pick find want locate get")
NEGATIONS = _words("not n't without no nothing")
# After these, relations place the listener, not an object.
VIEWER_WORDS = _words("you your when if while imagine upon we i")
VIEWER_OPENERS = _words(
    "facing face looking look standing stand entering enter walking walk coming staring viewing from"
)

# The last relation word before a noun decides: "on the far left of" is left_of.
RELATION_WORDS = {
    word: relation
    for relation, words in {
        "next_to": "next beside besides adjacent alongside at around surrounded surrounding tucked pushed end ends "
        "foot head edge",
        "against": "against touching touches attached mounted connected along leaning",
        "near": "near nearby close by",
        "closest": "closest nearest closer nearer",
        "far": "far away",
        "farthest": "farthest furthest farther further",
        "on": "on atop upon onto top",
        "supporting": "supporting supports holding holds",
        "above": "above over",
        "below": "below under underneath beneath",
        "inside": "in inside within into",
        "between": "between inbetween",
        "middle": "middle center centre",
        "corner": "corner",
        "left_of": "left leftmost",
        "right_of": "right rightmost",
        "in_front_of": "front infront before",
        "behind": "behind back rear beyond",
        "opposite": "opposite across",
        "faces": "facing faces face toward towards looking look pointing pointed staring",
        "with": "with has have got having contains containing without",
    }.items()
    for word in words.split()
}
# They start a relation, but leave one that has begun as it is: "the left corner of", "looking at", "close by".
WEAK_RELATION_WORDS = _words("at by in on into with end ends edge corner middle center centre toward towards")
# They relate two things without saying how: "second from the door".
VAGUE_RELATION_WORDS = _words("from to of through past as than")

# Relation words that are adjectives between a determiner and its noun: "the far wall".
POSITION_ADJECTIVES = _words(
    "left right leftmost rightmost front back rear top middle center corner far farthest furthest closest nearest "
    "opposite adjacent nearby end next"
)
# Before "of", they make a plural the group that the subject belongs to: "in a row of chairs".
GROUP_WORDS = _words(
    "row rows line stack group set pair pile series cluster column out all one most leftmost rightmost closest "
    "nearest farthest furthest first second third last"
)
# They can follow a determiner and end a phrase, yet are no nouns: "the very top", "at a slight diagonal".
DEGREE_WORDS = _words(
    "very quite rather somewhat almost more less too extreme exact absolute immediate direct complete total full "
    "slight straight diagonal parallel outside forward ahead together"
)
CONTRASTS = _words("other another second third different similar identical matching next adjacent neighboring")
LARGE = _words("large larger largest big bigger biggest long longer longest tall taller tallest huge wide")
SMALL = _words("small smaller smallest little tiny short shorter shortest mini")
COLORS = {
    "black": (35, 33, 32),
    "white": (200, 198, 190),
    "gray": (115, 115, 112),
    "grey": (115, 115, 112),
    "brown": (115, 82, 55),
    "tan": (170, 145, 110),
    "beige": (175, 155, 125),
    "red": (140, 50, 45),
    "orange": (185, 110, 55),
    "yellow": (190, 165, 70),
    "green": (75, 110, 65),
    "blue": (55, 80, 130),
    "purple": (95, 65, 115),
    "pink": (195, 130, 140),
}
ADJECTIVES = (
    LARGE
    | SMALL
    | CONTRASTS
    | frozenset(COLORS)
    | _words(
        "dark darker light lighter bright silver gold cream wooden round rectangular circular same first last fourth "
        "fifth only single double open empty low lower lowest high higher highest upper bottom correct main thin "
        "narrow flat soft outer inner northern southern eastern western whole entire"
    )
)

FUNCTION_WORDS = frozenset(RELATION_WORDS).union(
    *(DETERMINERS, POSSESSIVES, PRONOUNS, STOPS, JOINERS, RELATIVES, VERBS, COMMANDS, NEGATIONS, VIEWER_WORDS),
    *(VIEWER_OPENERS, VAGUE_RELATION_WORDS),
    _words(
        "there here for off out up down also just directly immediately then so like does do located placed positioned "
        "situated sitting sit lying laying resting hung found seen see made kept used please about got"
    ),
)
