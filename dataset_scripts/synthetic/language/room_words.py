"""What people call rooms and storeys."""

# A room's type is the longest of these keys that its name ends with. Each word stands as often as it is common.
ROOM_WORDS = {
    "bathroom": "bathroom|bathroom|bathroom|bathroom|washroom|restroom|loo",
    "bedroom": "bedroom",
    "kitchen": "kitchen|kitchen|kitchen|kitchen|kitchen|kitchen area",
    "living room": "living room|living room|living room|lounge|sitting room|family room|living area|front room",
    "dining room": "dining room|dining room|dining room|dining area",
    "office": "office|office|office|office|study|study|workroom",
    "classroom": "classroom|classroom|classroom|schoolroom|lecture room",
    "meeting room": "meeting room|meeting room|conference room|boardroom",
    "laundry room": "laundry room|laundry room|utility room|laundry",
    "hallway": "hallway|hallway|hall|corridor",
    "lobby": "lobby|lobby|foyer|entrance hall",
    "storage room": "storage room|storage room|storeroom",
    "copy room": "copy room|copy room|print room",
    "nursery": "nursery|nursery|baby's room",
    "gym": "gym|gym|exercise room|fitness room",
    "garage": "garage",
    "workshop": "workshop",
    "library": "library",
}
_ALSO_NAMED = {
    "bathroom": "restroom|washroom|toilet|wc|bath|ensuite|powder room|loo",
    "bedroom": "guest room|spare room|kids room",
    "kitchen": "kitchenette|kitchen area|galley",
    "living room": "lounge|family room|sitting room|living|living area|livingroom|den|tv room",
    "dining room": "dining|dining area|breakfast room",
    "office": "study|workroom|workspace",
    "meeting room": "conference room|boardroom",
    "laundry room": "laundry|utility room|utility",
    "hallway": "hall|corridor",
}
ROOM_WORDS |= {name: ROOM_WORDS[kind] for kind, names in _ALSO_NAMED.items() for name in names.split("|")}

# Each is what may stand before a noun, and what may follow it.
UPSTAIRS = ("upstairs", "{upstairs|upstairs|upstairs|up the stairs|on an upper floor}")
TOP_STOREY = ("", "{on|on|up on} the {top|top|highest|uppermost} {floor|floor|level|storey}")
MIDDLE_STOREY = ("", "on the middle {floor|floor|level|storey}")
BOTTOM_STOREY = ("", "{on|on|down on} the {ground|ground|bottom|lowest} {floor|floor|level}")
DOWNSTAIRS = ("downstairs", "{downstairs|downstairs|downstairs|on the lower {floor|level}}")
SECOND_OF_TWO = ("upstairs", "{upstairs|on the {upper|upper|second} {floor|floor|level}}")
