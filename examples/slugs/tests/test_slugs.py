from slugs import slug


def test_words_are_joined():
    assert slug("Hello, World") == "hello-world"


def test_accents_are_dropped_and_their_letters_kept():
    assert slug("Crème brûlée") == "creme-brulee"
