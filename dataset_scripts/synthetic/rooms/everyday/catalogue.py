"""The furniture of lived-in rooms: that of the tidy rooms, and more."""

from dataset_scripts.synthetic.rooms.furniture import ANY, FABRIC, FURNITURE, PLASTIC, WOOD, Furniture

_PALETTES = {
    "any": (*ANY, "orange", "purple", "pink", "white", "black", "gray"),
    "cloth": (*FABRIC, "white", "white", "white", "beige", "pink", "purple", "orange", "yellow"),
    "fabric": (*FABRIC, "black", "black", "gray", "brown"),
    "wood": WOOD,
    "plastic": PLASTIC,
    "white": ("white", "white", "white", "beige"),
    "dark": ("black", "black", "black", "gray"),
    "cardboard": ("brown", "beige", "brown", "white", *ANY),
    "blue": ("blue", "blue", "blue", "green", "gray"),
    "red": ("red",),
}
# label: width, depth and height in metres, palette, and the height at which it hangs
_TABLE = """
bag: .38 .28 .35 any; ball: .25 .25 .25 any; basket: .42 .35 .3 wood; bathroom cabinet: .6 .2 .7 wood 1.25
bathroom counter: 1.8 .58 .2 white .68; bathroom stall: .95 1.5 1.8 plastic; bathroom stall door: .7 .08 1.6 plastic .25
bathroom vanity: 1 .55 .85 wood; bench: 1.4 .45 .48 wood; bicycle: 1.7 .5 1 any; blackboard: 2.6 .06 1.2 dark .9
blanket: 1 .7 .18 cloth; blinds: 1.3 .1 1.3 white .95; book: .24 .19 .06 any; bowl: .2 .2 .09 any
box: .42 .35 .28 cardboard; bucket: .3 .3 .33 any; bulletin board: 1.1 .05 .85 wood 1.1; bunk bed: 1 2 1.7 wood
cabinets: 1.6 .38 .75 wood 1.45; car: 1.8 4.2 1.45 any; cart: .8 .5 .95 plastic; chair: .54 .56 .85 fabric
clock: .32 .06 .32 plastic 1.9; closet: 1.4 .65 2.1 wood; closet door: .8 .08 2 wood; clothes: .55 .4 .3 any
clothes dryer: .68 .68 .95 white; coat: .5 .2 .85 fabric .9; coat rack: .45 .45 1.75 wood; column: .45 .45 2.5 white
coffee maker: .24 .28 .35 dark; computer tower: .2 .45 .44 dark; copier: .95 .68 1.15 plastic
counter: 2 .62 .9 wood; crate: .45 .35 .3 any; curtain: .8 .16 2 cloth .3; cushion: .45 .3 .38 cloth
dining table: 1.7 .95 .76 wood; dish rack: .42 .33 .17 plastic; dishwasher: .6 .6 .85 plastic
doorframe: 1 .18 2.1 wood; fan: .38 .3 .55 plastic; fire extinguisher: .17 .17 .5 red .8; fireplace: 1.3 .4 1.1 wood
floor lamp: .36 .36 1.6 plastic; guitar: .38 .2 1 wood; hand dryer: .3 .2 .28 plastic 1.1
ironing board: 1.25 .38 .88 cloth; jacket: .48 .25 .55 fabric; kettle: .2 .18 .24 plastic
kitchen cabinets: 1.3 .36 .75 wood 1.42; kitchen counter: 2 .64 .12 plastic .82; kitchen island: 1.6 .85 .92 wood
ladder: .48 .25 1.7 plastic; laptop: .35 .28 .2 plastic; laundry basket: .55 .42 .32 any
laundry detergent: .2 .13 .3 any; laundry hamper: .44 .38 .62 cloth; light switch: .1 .03 .13 white 1.15
mini fridge: .5 .5 .82 plastic; mouse: .07 .11 .04 dark; office chair: .64 .64 .98 fabric; ottoman: .6 .55 .42 fabric
oven: .62 .6 .85 plastic; paper: .3 .24 .04 white; paper cutter: .45 .38 .12 plastic
paper towel dispenser: .3 .17 .38 plastic 1.15; paper towel roll: .13 .13 .28 white; piano: 1.45 .6 1.2 dark
pillow: .58 .38 .26 cloth; plate: .25 .25 .03 white; podium: .6 .5 1.15 wood; poster: .6 .03 .8 any 1.2
pot: .28 .24 .16 plastic; potted plant: .28 .28 .4 blue; projector screen: 2.1 .08 1.5 white .9
radiator: 1.1 .16 .6 white .1; rail: .8 .08 .08 plastic .85; range hood: .72 .48 .25 plastic 1.55
recycling bin: .38 .32 .55 blue; round table: 1 1 .74 wood; rug: 1.1 .7 .03 cloth; scale: .3 .3 .05 plastic
shoes: .28 .28 .12 any; shower: .9 .9 2 white; shower curtain: .9 .16 1.75 cloth .25; sign: .35 .03 .28 any 1.45
soap dish: .13 .1 .05 white; soap dispenser: .12 .11 .22 plastic 1.05; sofa chair: .88 .85 .82 fabric
speaker: .22 .22 .36 dark; storage bin: .55 .4 .35 any; suitcase: .45 .3 .65 fabric; telephone: .22 .2 .12 dark
tissue box: .22 .12 .11 any; toaster: .28 .18 .2 plastic; toaster oven: .45 .34 .27 plastic
toilet paper: .12 .12 .12 white .62; toolbox: .48 .24 .24 any; towel: .4 .12 .58 cloth .9; tv stand: 1.3 .45 .55 wood
urinal: .38 .35 .65 white .5; vacuum cleaner: .32 .32 1.05 any; vending machine: .95 .8 1.85 any
wall lamp: .22 .2 .3 white 1.45; wall shelf: .9 .26 .18 wood 1.45; wall tv: 1.2 .1 .72 dark 1.15
wardrobe: 1.05 .6 1.95 wood; washing machine: .68 .68 .95 white; water cooler: .34 .36 1.2 plastic
workbench: 1.7 .7 .9 wood; long table: 3 1.15 .75 wood; double bed: 1.6 2.1 1 cloth; single bed: 1.05 2.05 .8 cloth
"""
# Entries that differ from another in size or height alone, and the label that they get.
LABELS = {
    "double bed": "bed",
    "single bed": "bed",
    "long table": "table",
    "floor lamp": "lamp",
    "wall lamp": "lamp",
    "wall shelf": "shelf",
    "wall tv": "tv",
    "potted plant": "plant",
}
_SURFACES = {"double bed": 0.6, "single bed": 0.7, "bunk bed": 0.3, "sofa chair": 0.5, "chair": 0.52}


def _read(entry: str) -> tuple[str, Furniture]:
    label, fields = entry.strip().split(": ")
    width, depth, height, palette, *lift = fields.split()
    size = (float(width), float(depth), float(height))
    return label, Furniture(size, "block", _PALETTES[palette], sum(map(float, lift)), _SURFACES.get(label, 1.0))


CATALOGUE = FURNITURE | dict(map(_read, _TABLE.strip().replace("\n", ";").split(";")))
