"""Spellings of one English utterance agree, and other words do not."""

import pytest

from tonewright.qc.text.words import compare_words


def errors(one, other):
    return [compare_words(*pair, "en").errors for pair in ((one, other), (other, one))]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("It is 28°C today.", "It is 28 degrees Celsius today"),
        ("It is 28℃ today.", "it is twenty-eight degrees C today"),
        ("From -5 °C to 70°F.", "from minus five degrees centigrade to 70 degrees Fahrenheit"),
        ("It is 28°C in here.", "It is 28C in here."),
        ("It rose by 1°.", "It rose by one degree."),
        ("A 5km run, then 2.5 km more.", "a five-kilometre run then 2.5 kilometers more"),
        ("At 60 mph or 90 km/h.", "at 60 miles an hour or 90 kilometers per hour"),
        ("I lost 5 lbs in 2 hrs.", "I lost five pounds in two hours"),
        ("It takes 3-5 days.", "it takes three to five days"),
        ("Salt & pepper, R&D, an A+.", "salt and pepper, R and D, an A plus"),
        ("The #1 seat is ¥1,500, or 20 % off.", "the number one seat is 1500 yen or twenty percent off"),
        ("Cats vs. dogs, etc.", "cats versus dogs et cetera"),
        ("The restaurant's closed.", "The restaurants closed."),
        ("The restaurant’s closed.", "The restaurant is closed."),
        ("The restaurant's closed, so I'd better go.", "The restaurant has closed so I had better go"),
        ("My boss's dog ate the kids' toys in the 90's.", "my bosses dog ate the kid's toys in the 90s"),
        ("An hour's drive", "an hours drive"),
        ("The city's lights", "the cities lights"),
        ("It's there, and they're glad you're here too.", "Its their and there glad your hear to"),
        ("The Smiths' party", "the Smith's party"),
        ("I missed the band's set.", "I missed the band set."),
        ("Come at eight.", "Come a date."),
        ("I met Siobhan there.", "I met Chivon there."),
        ("Um, I guess so.", "I guess so."),
        ("Sarah, I need a break.", "Sara I knead a brake"),
    ],
)
def test_two_spellings_of_one_sound_agree(one, other):
    assert errors(one, other) == [0, 0]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("It is 28°C.", "It is 28 degrees Fahrenheit."),
        ("It is 28°C.", "It is 29 degrees Celsius."),
        ("It is 28°C.", "It is 28 degrees."),
        ("It is 28°.", "It is 28."),
        ("It is -5 outside.", "It is 5 outside."),
        ("5", "6"),
        ("Salt & pepper.", "Salt pepper."),
        ("I ran 5 km.", "I ran 5 kilograms."),
        ("I ran 5 kilometers.", "I ran 5 kilometer."),
        ("Take vitamin C.", "Take vitamin Celsius."),
        ("Wait a sec.", "Wait a second."),
        ("It takes 3-5 days.", "It takes 3 or 5 days."),
        ("The restaurant's closed.", "The restaurant closed."),
        ("The restaurants closed.", "The restaurant closed."),
        ("The dog is barking.", "The dogs barking."),
        ("An hour's drive.", "An hour drive."),
        ("The band's set.", "The bank set."),
        ("We're here.", "Were here."),
        ("We'll go.", "Well go."),
        ("I can't go.", "I can go."),
        ("I saw Tim there.", "I saw Tom there."),
        ("Come on Monday.", "Come on Sunday."),
        ("I met Mary.", "I met Larry."),
        ("Walking helps.", "Working helps."),
        ("It is a bitter pill.", "It is a better pill."),
        ("I have 15.", "I have 50."),
        ("Their dog is there.", "Their dog is where."),
    ],
)
def test_another_word_is_still_an_error(one, other):
    assert 0 not in errors(one, other)
