from pcalab.api import Message, listing
from pcalab.registry.translations import translate


def test_a_listing_keeps_empty_names_and_puts_each_name_on_one_line():
    assert listing(["a\nb", "", 3]) == "a b, , 3"


def test_a_listing_translates_its_count_and_the_messages_among_its_names():
    text = listing([Message("model.original_units", "the original units"), "a", "b"], 2)
    assert text == "the original units, a and 1 more"
    assert translate(text, "zh") == "原始单位, a 及另外 1 个"
