"""Nouns that the parser knows without seeing a scene. A scene's own labels are always known as well."""


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


# The names in one line mean the same. The first stands for them all.
SYNONYMS = [
    _names(line)
    for line in """
    couch, sofa, loveseat, love seat, settee, sectional, futon
    refrigerator, fridge, freezer, icebox
    tv, television, tv screen, television set, flat screen, tv set
    bookshelf, bookcase, book rack
    shelf, shelving, shelving unit, shelf unit
    bathtub, tub, bath
    trash can, trash bin, garbage can, garbage bin, waste basket, waste bin, waste can, dustbin, rubbish bin
    trash can, trash, garbage, trash basket, trash receptacle, waste paper basket, garbage pail, trash container
    recycling bin, recycle bin, recycling can, recycle can, recycling, recycling container
    picture, painting, photo, photograph, artwork, art, portrait, picture frame, wall art
    blackboard, chalkboard
    whiteboard, dry erase board, marker board
    bulletin board, cork board, notice board, pin board
    copier, copy machine, photocopier, xerox machine, xerox
    telephone, phone
    bicycle, bike
    person, man, woman, guy, lady, human, boy, girl
    radiator, heater, heating unit
    cabinet, cupboard, cabinetry
    file cabinet, filing cabinet
    counter, countertop, worktop
    nightstand, night table, bedside table, bedside stand
    end table, side table
    dresser, chest of drawers, bureau
    wardrobe, wardrobe closet, wardrobe cabinet, armoire
    stove, range, cooker, cooktop, stovetop
    microwave, microwave oven
    washing machine, washer, laundry machine
    clothes dryer, dryer
    coffee maker, coffee machine, coffee pot
    computer tower, tower, cpu, pc, computer case
    monitor, computer screen, computer monitor
    floor, ground, flooring
    rug, carpet
    curtain, drape, drapery
    clothes, clothing
    stairs, staircase, stairway, stairwell, steps
    column, pillar
    rail, railing, handrail, banister
    backpack, book bag, rucksack, knapsack
    suitcase, luggage
    laundry hamper, hamper
    sink, basin, washbasin
    toilet, commode, toilet bowl
    toilet paper, toilet roll, toilet paper roll, toilet tissue
    ottoman, footstool, footrest, pouf
    plant, houseplant, potted plant, flower, tree
    faucet, tap
    blanket, comforter, duvet, quilt
    doorframe, doorway, archway
    entrance, entry, entryway, exit
    vacuum cleaner, vacuum
    range hood, hood
    """.strip().splitlines()
]

# What else people may mean by a word, since scans and sentences draw the line between classes differently.
LOOSE_MEANINGS = {
    word.strip(): _names(meanings)
    for word, meanings in (
        line.split(":")
        for line in """
        table: desk, nightstand, counter, tv stand
        desk: table
        chair: seat, stool
        armchair: sofa chair, chair, couch
        sofa chair: armchair, couch
        recliner: armchair, sofa chair, chair
        seat: chair, couch, stool, bench
        stool: chair, ottoman, seat
        couch: sofa chair, armchair
        ottoman: stool, coffee table, seat
        bench: seat
        cabinet: dresser, wardrobe, bathroom vanity, nightstand, shelf
        dresser: cabinet, nightstand, wardrobe
        drawer: dresser
        nightstand: end table, dresser, cabinet
        end table: nightstand
        wardrobe: cabinet, closet, dresser
        closet: wardrobe, closet wall, closet door
        shelf: cabinet, rack
        bookshelf: shelf
        towel rack: bar, rack
        counter: bathroom vanity, kitchen island, breakfast bar
        vanity: bathroom cabinet, bathroom counter, counter
        sink: bathroom vanity
        window: curtain, blinds, windowsill
        curtain: blinds
        blinds: window, curtain
        doorframe: door
        entrance: door, doorframe
        shower: shower wall, bathtub, shower floor, shower curtain, shower door
        stall: bathroom stall door
        stove: oven
        oven: stove
        printer: copier
        copier: printer
        computer: monitor, computer tower, laptop
        desktop: desk, monitor, computer tower
        screen: monitor, tv
        monitor: tv
        tv: monitor
        trash can: recycling bin, bin
        recycling bin: trash can, bin
        bin: trash can, container, basket
        can: recycling bin
        basket: trash can, laundry hamper, bin
        laundry basket: laundry hamper
        laundry hamper: laundry basket, basket
        bucket: trash can, recycling bin
        container: bin, trash can, box
        box: bin, container, crate
        bag: backpack, purse
        backpack: bag
        pillow: cushion
        cushion: pillow
        lamp: light
        light: lamp
        picture: poster, decoration
        poster: picture
        whiteboard: board
        blackboard: board, whiteboard
        rug: floor, mat
        mat: rug
        coat: jacket, clothes
        jacket: coat, clothes
        clothes: jacket
        mattress: bed
        headboard: bed
        toilet paper: toilet paper holder, toilet paper dispenser
        toilet paper holder: toilet paper
        toilet paper dispenser: toilet paper
        paper towel: paper towel dispenser, paper towel roll
        soap: soap dispenser, soap dish
        roll: toilet paper
        vase: plant
        piano: keyboard piano
        keyboard: keyboard piano
        """.strip().splitlines()
    )
}

OTHER_OBJECTS = _names("""
    ball, bar, bed, board, book, bottle, bowl, broom, cart, case, ceiling, clock, cooler, cup, dishwasher, dispenser,
    fan, fire extinguisher, fireplace, fountain, guitar, hat, holder, island, kettle, ladder, laptop, ledge, machine,
    mailbox, mirror, mouse, mug, office chair, outlet, paper, paper cutter, pipe, plate, plunger, podium, pot,
    projector, purse, scale, shirt, shoe, sign, speaker, stand, switch, toaster, towel, toy, tray, tv stand, umbrella,
    urinal, vent, wall, dining table, coffee table, kitchen cabinet, kitchen counter, bathroom stall, light switch,
    shower curtain, bathroom vanity, pillowcase, sheet, shade, tablet
""")

# Names only after a determiner and at the end of their phrase: "a light", but "a light brown desk", "you can".
SOMETIMES_OBJECTS = frozenset(
    _names("""
    light, can, stand, step, case, glass, wood, hanging, display, cover, switch, block, range, exit, entry, roll,
    cloth, iron, stick, board, bar, art, paper, seat, seating, furniture, structure, rack, cushion, sectional, tower
    """)
)

# Parts of furniture: objects only in a scene that labels them.
PARTS = frozenset(
    _names("""
    arm, armrest, backrest, base, border, button, edge, frame, handle, knob, leg, lid, panel, rim, surface, top, trim,
    wheel, unit, set, combo
    """)
)
# After "has" or "with", these may be parts of their owner too.
SOMETIMES_PARTS = frozenset(
    _names("""
    door, drawer, shelf, seat, cushion, window, screen, headboard, mattress, cabinet, board, faucet, glass, blind
    """)
)

# They stand for an object without saying which kind.
STAND_INS = frozenset(_names("one, other, another, object, item, thing, piece, furniture, appliance, structure"))

PLACES = frozenset(
    _names("""
    room, bathroom, restroom, washroom, bedroom, kitchen, kitchenette, office, classroom, hall, hallway, corridor,
    lobby, lounge, library, lab, apartment, house, home, building, garage, basement, studio, auditorium, gym, area,
    space, scene, section, alcove, nook, aisle, walkway, lavatory, dorm, image
    """)
)

ABSTRACT_NOUNS = frozenset(
    _names("""
    side, end, hand, half, part, portion, row, line, group, pair, stack, cluster, bunch, couple, series, pile, lot,
    rest, way, direction, position, location, place, spot, point, view, perspective, angle, distance, height, width,
    length, size, shape, color, colour, shade, tone, pattern, design, texture, material, finish, style, type, kind,
    sort, rectangle, square, circle, oval, cube, cylinder, prism, north, south, east, west, viewer, camera, foot, feet,
    head, inch, meter, bit, time, level, choice, option, answer, target, selection, opening, gap, arrangement, stripe,
    writing, stuff, fabric, leather, metal, plastic, background, foreground, sequence, order, two, three, four
    """)
)
