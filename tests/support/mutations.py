"""Seeded damage to the bytes of a file."""

import io
import json
import re
import zipfile

SCRAPS = b"0 9 -1 nan 1e999 , ; : \" ' [ ] { } null \0 \xff \\ud800 * & ! # 2020-13-45 \xc2\xb2".split()
SCRAPS += [b"\n", b"\r", b" ", b"9" * 20, b"9" * 5000, b"[" * 1200]
VALUES = [None, True, -1, 0, 2, 0.5, 10**9, 10**30, 1e308, float("nan"), "", "x", "7", "\ud800", "\0", "a\nb", "../x"]
VALUES += [[], {}, [None], [[]], [-1], ["x"], [1e308] * 3, {"x": None}, {"1": []}]


def mutate(content, draw):
    """Where the file has a structure, half of the changes keep it, and so get past the first check."""
    if draw.random() < 0.5:
        if content.startswith(b"PK"):
            return _in_archive(content, draw)
        if content.startswith(b"glTF"):
            return _in_glb(content, draw)
        if content.startswith((b"{", b"[")):
            return _in_json(content, draw)
        return _in_words(content, draw)
    content = bytearray(content)
    for _ in range(draw.choice([1, 1, 2, 3])):
        start = draw.randrange(len(content) + 1)
        if draw.random() < 0.5:
            content[start : start + 1] = draw.randbytes(1)
        else:
            content[start : start + draw.choice([0, 1, 2, 9, 10**9])] = draw.choice(SCRAPS)
    return bytes(content)


def _in_words(content, draw):
    words = list(re.finditer(rb"[\w.]+", content[:2000]))
    start, end = draw.choice(words).span()
    return content[:start] + draw.choice([b"", draw.choice(words)[0], draw.choice(SCRAPS)]) + content[end:]


def _in_json(content, draw):
    """One value of the first line is replaced or removed."""
    text = content.decode()
    document, end = json.JSONDecoder().raw_decode(text)
    root = [document]
    container, key = draw.choice(list(_places(root)))
    if draw.random() < 0.15:
        del container[key]
    else:
        container[key] = draw.choice(VALUES)
    return (json.dumps(root)[1:-1] + text[end:]).encode()


def _places(container):
    for key in container if isinstance(container, dict) else range(min(len(container), 3)):
        yield container, key
        if isinstance(container[key], list | dict):
            yield from _places(container[key])


def _in_archive(content, draw):
    output = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(output, "w") as archive:
        victim = draw.choice([source.namelist()[0], draw.choice(source.namelist())])
        for name in source.namelist():
            member = source.read(name)
            archive.writestr(name, mutate(member, draw) if name == victim and re.search(rb"\w", member) else member)
    return output.getvalue()


def _in_glb(content, draw):
    end = 20 + int.from_bytes(content[12:16], "little")
    text = _in_json(content[20:end], draw)
    chunks = len(text).to_bytes(4, "little") + b"JSON" + text + content[end:]
    return content[:8] + (12 + len(chunks)).to_bytes(4, "little") + chunks
