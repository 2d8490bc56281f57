"""Each sentence that the server can show to a person has its Chinese."""
import json
import re

from support.sentences import SRC, sentences

CATALOGUE = json.loads((SRC / "base/language/chinese.json").read_text())

# The server makes these by adding an "s".
PLURALS = {"codes", "notices", "promotions", "SMS messages"}


def test_each_sentence_has_its_chinese_and_none_is_left_over():
    needed, all_texts = sentences()
    assert len(needed) > 500
    assert {text: file for text, file in needed.items() if text not in CATALOGUE} == {}
    assert [text for text in CATALOGUE if text not in all_texts | PLURALS] == []


def test_a_translation_has_each_part_of_its_sentence():
    for english, chinese in CATALOGUE.items():
        parts = {int(number) for number in re.findall(r"\{(\d)!?\}", chinese)}
        assert parts == set(range(len(re.findall(r"\{#?\}", english)))), english
