"""The weights of the ranking. Each is named after the feature that it multiplies.

`python -m benchmarks.fit --write` fits TURN, MEANING and ANSWER on labelled queries, and says what each feature earns.
CONCERN and FILE are set by judgement, as no public set has labels for them.
"""

from collections.abc import Mapping, Sequence
from operator import mul

Features = dict[str, float]
"""The features of one candidate."""
Columns = dict[str, Sequence[float]]
"""The features of many candidates, as a list of values for each name."""

# A past turn or unit scores the sum of these. "Words" are a keyword score, as a share of the best one.
TURN = {
    "words": 2.69,  # its own
    "words_2_before": 0.99,  # those of the turn two before it
    "words_1_after": 0.49,  # those of the next turn
    "question_words": 1.77,  # those of the turn before it, if that asks a question
    "task_words": 2.66,  # the best in its task
    "gist_words": 1.7,  # the best among its task's prompts, last reply and unit, which say what it was about
    "length": 0.59,  # the logarithm of its length
    "asks": -0.48,  # it asks a question
    "specific": 0.92,  # it holds a name or a number
    "dated": 0.72,  # it says when
    "opening": 0.87,  # it is the first of its session
    "unit": 1.8,  # it is a unit
    "tool": -0.46,  # it is a tool's output
    "tool_for_pasted": 2.62,  # and the query looks like pasted output
    "tool_lead": 4.18,  # by how much its words then beat the best of the talk, as they do for a pasted error
    "speaker": 2.38,  # the query names who said it
    "in_period": 3.7,  # it is from the time that the query names
    "told_later": 0.88,  # it is from the week after
}

# With search by meaning, these are added. "Meaning" is a cosine, in standard deviations above the average.
MEANING = {
    "meaning": 0.43,  # its own
    "task_meaning": 0.52,  # the best in its task
    "with_earlier": 3.08,  # the share of the query that it and the two turns before it hold between them
    "words": -1.5,  # and these count for less
    "words_2_before": -0.79,
    "question_words": -1.06,
    "task_words": -1.82,
    "gist_words": -0.77,
}

# The best of them are then read, and these are added.
WORDING = {
    "phrases": 4.24,  # the share of the query's pairs of terms that follow each other in it too
    "start": 1.68,  # the share of the query that it holds in its first lines
}

# The log-odds that a hit answers a query. From 0 up it is confident.
ANSWER = {
    "base": 0.12,
    "held": 1.14,  # how many of the query's terms it holds
    "telling": 0.95,  # how many of them are no everyday words
    "rarest": 1.64,  # the weight of the rarest of them
    "phrases": 1.09,  # how many pairs of them follow each other as in the query
    "nearby": 2.88,  # the largest share of the query's weight that it holds in one place
    "heading": 1.39,  # how many of them are in its heading; a memory's subject is its opening
    "opening": 4.21,  # how telling the best of them is that it starts with, times the square of `nearby`
    "speaker": 1.33,  # the query names who said it
    "missing": -0.09,  # the weight of the terms that it lacks
    "unheard_of": -0.29,  # that of those which a small index has nowhere; in a large one they are typing mistakes
    "telling_unheard_of": -1.09,  # how many of those are no everyday words
    "missing_names": -0.54,  # how many of the names in a short query it lacks
    "asked": -2.97,  # the logarithm of the number of terms in the query
    "other_language": -1.52,  # the query names a programming language, and this is prose that does not
    "code": 3.18,  # it names one, and this is code, which is what such a question asks for
    "tool": -1.37,  # it is a tool's output, which holds many everyday words
    "crowd": -0.31,  # it is one of many memories, some of which hold any few words
    "large_index": -1.68,  # it is a page or a turn among many, and the same goes for those
    "other_heading": -1.1,  # its heading has many words that are not in the query
    "length": -1.24,  # a long text holds many words by chance
    "passage": -1.13,  # and so does a memory that is a passage of many rules
}

# How surely a prompt is about an item, in the stretch of the prompt that fits best. From 1 up it is recalled.
CONCERN = {
    "rarest": 0.645,  # the weight of the rarest term that they share
    "others": 1.613,  # that of the other shared terms; any one word can be shared by chance
    "subject": 0.742,  # that of the rarest one in the item's subject
    "name": 0.323,  # that of the rarest one that the prompt writes as a name
    "share": 0.403,  # the share of the stretch's weight that the item holds
    "length": -0.484,  # a long item holds many words by chance
    "crowd": -0.04,  # so does one of many items
    "stretches": -0.194,  # and a long prompt has many chances
}

# A memory's or a section's keyword score is multiplied by each of these that applies.
FILE = {
    "L0": 1.06,  # the hotter tier wins a tie
    "L1": 1.05,
    "L2": 1.04,
    "L2s": 1.03,
    "L4": 1.01,
    "memory": 1.2,  # it states one fact on purpose, where a page mentions many in passing
    "disputed": 0.6,  # in place of that, once it is reported as wrong
    "aimed": 1.8,  # it is for the agent in play, or for the file or its folder
    "of_its_type": 1.4,  # it is for all files of that type
    "everywhere": 1.15,  # it is for all files
    "elsewhere": 0.7,  # it is for other files
    "linked": 1.12,  # a better memory has its domain or cites one of its files
    "same_file": 0.5,  # once for each better section of its file
}


def total(weights: Mapping[str, float], features: Features) -> float:
    """Return the weighted sum of one candidate's features."""
    return sum([weights[name] * value for name, value in features.items()])


def totals(weights: Mapping[str, float], columns: Columns) -> list[float]:
    """Return the weighted sum for each of many candidates."""
    factors = [weights[name] for name in columns]
    return [sum(map(mul, factors, row)) for row in zip(*columns.values(), strict=True)]
