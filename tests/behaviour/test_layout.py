"""The tree keeps the order that ARCHITECTURE.md gives, and the docs lead somewhere."""
import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import PurePath

from support.programs import ROOT

SRC = ROOT / "src"


def layers():
    """The top folders, from the lowest."""
    layout = (ROOT / "ARCHITECTURE.md").read_text().split("## Layout")[1].split("\n## ")[0]
    return list(dict.fromkeys(re.findall(r"^\| `(\w+)/", layout, re.M)))


def includes():
    """Pairs of a file and a header that it includes, as paths under src/."""
    return [
        (path.relative_to(SRC), PurePath(header))
        for path in SRC.rglob("*.[ch]")
        for header in re.findall(r'^#include "(.*)"', path.read_text(), re.M)
    ]


def test_a_file_includes_nothing_from_a_higher_layer():
    rank = layers().index
    assert set(layers()) == {folder.name for folder in SRC.iterdir()}

    assert [pair for pair in includes() if rank(pair[1].parts[0]) > rank(pair[0].parts[0])] == []


def test_a_feature_is_included_only_from_its_own_folder():
    assert [
        (path, header)
        for path, header in includes()
        if header.parts[0] == "features" and header.parts[:2] != path.parts[:2]
    ] == []


def test_no_folders_include_each_other_in_a_circle():
    """A feature.c is left out. It wires up the folders beside it, and nothing includes it."""
    needs = defaultdict(set)
    for path, header in includes():
        if path.name != "feature.c" and path.parent != header.parent:
            needs[path.parent].add(header.parent)

    TopologicalSorter(needs).prepare()  # which raises an error that names any circle


def test_a_channel_is_named_only_by_its_own_files_and_its_providers():
    names = re.findall(r"ROW\(\w+, (\w+)\)", (SRC / "messages/channels/channel.h").read_text())
    assert names

    assert [
        f"{path.relative_to(SRC)}: {line}"
        for path in SRC.rglob("*.[ch]")
        for line in path.read_text().splitlines()
        for name in names
        if re.search(rf"\bCHANNEL_{name.upper()}\b|\b{name}_channel\b", line)
        if path.stem not in (name, "channel") and not line.startswith("    .channel = ")
    ] == []


def anchors_of(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_each_link_in_the_docs_has_its_target():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("[bd]*/*.md"), *ROOT.glob("clients/*/*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
