from memories.text import names


class CountedWords(list):
    looks = 0

    def __getitem__(self, at):
        self.looks += 1
        return super().__getitem__(at)


def test_names_with_the_same_first_word_cost_one_look():
    text = CountedWords(["doctor", "no7"] * 50)
    known = [("doctor", f"no{count}") for count in range(100)]
    assert names.mentions([text], known) == [{("doctor", "no7")}]
    assert text.looks <= len(text)


def test_only_one_space_or_hyphen_joins_the_words_of_a_name():
    assert names.find("I met Ada Byron-King, Tom  Lee and Zoe/Max") == [
        "Ada Byron-King",
        "Tom",
        "Lee",
        "Zoe",
        "Max",
    ]
