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
    "words": 2.75,  # its own
    "words_2_before": 1.03,  # those of the turn two before it
    "words_1_after": 0.49,  # those of the next turn
    "question_words": 1.78,  # those of the turn before it, if that asks a question
    "task_words": 3.53,  # the best in its task
    "prompt_words": 1.0,  # the best among its task's prompts
    "length": 0.63,  # the logarithm of its length
    "asks": -0.47,  # it asks a question
    "specific": 0.92,  # it holds a name or a number
    "dated": 0.7,  # it says when
    "opening": 0.94,  # it is the first of its session
    "unit": 1.29,  # it is a unit
    "tool": -1.56,  # it is a tool's output
    "tool_for_pasted": 3.26,  # and the query looks like pasted output
    "tool_lead": 3.92,  # by how much its words then beat the best of the talk, as they do for a pasted error
    "speaker": 2.35,  # the query names who said it
    "in_period": 3.77,  # it is from the time that the query names
    "told_later": 0.9,  # it is from the week after
}

# With search by meaning, these are added. "Meaning" is a cosine, in standard deviations above the average.
MEANING = {
    "meaning": 0.43,  # its own
    "task_meaning": 0.53,  # the best in its task
    "with_earlier": 3.06,  # the share of the query that it and the two turns before it hold between them
    "words": -1.55,  # and these count for less
    "words_2_before": -0.86,
    "question_words": -1.05,
    "task_words": -1.92,
    "prompt_words": -0.79,
}

# The log-odds that a hit answers a query. From 0 up it is confident.
ANSWER = {
    "base": -0.81,
    "held": 1.14,  # how many of the query's terms it holds
    "telling": 0.7,  # how many of them are no everyday words
    "rarest": 2.35,  # the weight of the rarest of them
    "phrases": 0.99,  # how many pairs of them follow each other as in the query
    "nearby": 3.32,  # the largest share of the query's weight that it holds in one place
    "heading": 1.49,  # how many of them are in its heading
    "speaker": 1.79,  # the query names who said it
    "missing": -0.45,  # the weight of the terms that it lacks
    "unheard_of": -0.72,  # that of those which a small index has nowhere; in a large one they are typing mistakes
    "missing_names": -0.52,  # how many of the names in a short query it lacks
    "asked": -3.01,  # the logarithm of the number of terms in the query
    "other_language": -2.01,  # the query names a programming language, and this is prose that does not
    "code": 2.66,  # it names one, and this is code, which is what such a question asks for
    "tool": -1.73,  # it is a tool's output, which holds many everyday words
    "crowd": -0.21,  # it is one of many memories, some of which hold any few words
    "other_heading": -1.05,  # its heading has many words that are not in the query
    "length": -1.39,  # a long text holds many words by chance
    "passage": -0.85,  # and so does a memory that is a passage of many rules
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
