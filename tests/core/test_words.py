from ada_gui.core.words import count, listed


def test_counts_agree_with_their_nouns():
    assert [count(1, "box"), count(2500, "box"), count(0, "class"), count(2, "image")] == [
        "1 box",
        "2,500 boxes",
        "0 classes",
        "2 images",
    ]


def test_a_long_list_is_cut():
    assert (listed(["a", "b"], 2), listed(["a"] * 1002, 2)) == ("a, b", "a, a and 1,000 more")
