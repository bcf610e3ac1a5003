"""Telling which languages besides English a text is in, and stemming its words in those.

Every text is indexed by its English terms. One in another language also gets that language's stems, so a wrong guess
loses nothing. A stem ends in a mark, and so never equals an English term.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from basecoat.search import text

_MARK = "ᛟ"
"""A letter that no stemmer or folding changes."""
_LATIN = "[a-zß-öø-ɏ]+"
_SHORTEST, _SURELY_ONE_WORD = 4, 6
"""How many letters two stems of one word share: if one begins the other, and if they end differently."""
_ENDING = 2
"""By how many letters they may differ."""
_SAMPLE = 500
"""How many characters are read to tell languages of the Latin script apart."""
_ALSO_FOREIGN = ("a", "am", "an", "as", "do", "her", "i", "in", "is", "me", "of", "on", "so", "ve", "was")
_ENGLISH = frozenset(text.STOP_WORDS).difference(_ALSO_FOREIGN)
"""Words that speak for English."""
_FLEETING = r"(?<=\w\w)[ейоь]к$"
"""The end of a Russian stem whose last vowel comes and goes, as in ошибок and ошибка. The stemmer leaves it."""


class _Language(NamedTuple):
    """What gives a language away. `words` are its function words, without those that English or code often uses."""

    words: str
    letters: str = ""
    endings: str = ""
    script: str = _LATIN


_LANGUAGES = {
    "arabic": _Language("في من على إلى عن أن هذا هذه لا ما مع هل كيف يتم التي الذي أو", script="[\u0620-\u065f]+"),
    "danish": _Language(
        "af aldrig altid bliver de den der det efter eller en er et fra hvad hvor hvordan ikke jeg kan kun med og på "
        "skal som til vi",
        letters="æøå",
        endings="erne ingen ninger",
    ),
    "dutch": _Language(
        "aan alleen altijd bij dat de deze dit een en geen het hoe ik je maar met moet moeten naar niet nooit ook op "
        "uit van voor waar waarom wat wij worden wordt zijn",
        endings="aties heid ingen lijk matig",
    ),
    "finnish": _Language(
        "aina ei ennen että ja jos joka kanssa koskaan kuin kun miksi mikä missä miten mitä mutta ovat pitää saa tai "
        "tämä vain",
        letters="äö",
        endings="aan ään ssa ssä llä ksi iot",
    ),
    "french": _Language(
        "au aux avant avec ce ces cette dans de des doit doivent du elle en est et il jamais je la le les ne nous ou "
        "où par pas pour pourquoi que quel quelle qui se sont sur toujours un une vous",
        letters="àâçèéêîôùûœ",
        endings="aux ées eurs iques",
    ),
    "german": _Language(
        "auch auf aus bei bitte darf das dass dem den der des die ein eine einem einen einer es für ich im immer ist "
        "kann kein keine mit muss müssen nach nicht nie niemals nur oder sich sie sind soll und vom von vor wann warum "
        "welche wenn werden wie wir wird wo zu zum zur",
        letters="äöüß",
        endings="heit ieren iert ionen isch keit lich ung ungen",
    ),
    "greek": _Language(
        "από για δεν είναι η θα και με να ο οι που πώς σε στη στην στο τα την της τι τις το του των",
        script="[\u0386-\u03ce]+",
    ),
    "hungarian": _Language(
        "az csak egy előtt és ez hogy hogyan hol kell miért minden mindig nem soha után vagy",
        letters="áéíóöőúüű",
        endings="ban ból nak nek okat eket",
    ),
    "italian": _Language(
        "che con da dei del della delle deve devono di è gli il la le mai nei nel nella perché più prima questo "
        "sempre si sono sul un una vengono viene",
        letters="àèìòù",
        endings="mente zione zioni",
    ),
    "norwegian": _Language(
        "aldri alltid av blir de den det eller en er et etter fra hva hvor hvordan ikke jeg kan med må og på skal "
        "som til vi å",
        letters="æøå",
        endings="ingen ingene ninger sjon sjoner sjonene",
    ),
    "portuguese": _Language(
        "ao antes com como da das de deve devem dos é em foi mais na nas não nos nunca onde os para pelo por que se "
        "sempre são um uma",
        letters="áâãàçéêíóôõú",
        endings="ção ções mente",
    ),
    "romanian": _Language(
        "că cu cum de din doar este în la mereu niciodată nu pe pentru să se sunt și trebuie un unde",
        letters="ăâîșțşţ",
        endings="ilor iile ului",
    ),
    "russian": _Language(
        "а без бы в вы где да для до если же за зачем и из или к как какая какие какой когда кто куда ли можно мы на "
        "надо не но нужно о он она они от откуда по почему при с так то у что это я",
        script="[\u0400-\u04ff]+",
    ),
    "spanish": _Language(
        "al antes como cómo con de debe deben del donde dónde el en es está la las lo los más nunca para por que qué "
        "se siempre sobre un una y",
        letters="áéíóúñ¿",
        endings="ción ciones dad dades mente",
    ),
    "swedish": _Language(
        "aldrig alltid att av de den det efter eller en ett från för hur inte jag kan med måste och på ska som vad "
        "varför vi är",
        letters="åäö",
        endings="arna erna ingar orna",
    ),
    "tamil": _Language("அந்த இந்த இது என்ன எப்படி ஒரு மற்றும்", script="[\u0b80-\u0bff]+"),
    "turkish": _Language(
        "ama asla bir bu da daha de değil hangi için ile mi mı nasıl ne neden nedir nerede nereye niçin önce sadece "
        "sonra ve veya yalnızca zaman",
        letters="çğıöşü",
        endings="ları leri ların lerin ilir maz mez yor",
    ),
}


def detect(words: str, least: int = 1) -> list[str]:
    """Return the languages besides English that a text seems to be in. A short text may fit several.

    A language of the Latin script needs `least` more signs than English has.
    """
    found = _of_latin_script(words[:_SAMPLE].lower(), least)
    if not words.isascii() and re.search("[\u0386-\u065f\u0b80-\u0bff]", words):
        others = {name: language.script for name, language in _LANGUAGES.items() if language.script != _LATIN}
        found += [name for name, script in others.items() if re.search(script, words)]
    return found


def is_english(words: str) -> bool:
    """Return whether a short text holds one of the function words that only English has."""
    return not _ENGLISH.isdisjoint(words.lower().split())


def words_of(words: str) -> list[str]:
    """Return a text's words, cut at spaces and punctuation. `\\w` would also cut them at the vowel signs of Tamil."""
    return re.findall(r"[^\s!-@\[-`{-¿،؟‐-…]+", words)


def stemmed(words: str, language: str) -> str:
    """Return the marked stems of a text in this language, without its function words, for `text.analyzer`."""
    if language == "turkish":
        words = words.replace("İ", "i").replace("I", "ı")
    words = text.composed(words).lower().replace("ё", "е")
    stems = _stemmer(language).analyze(" ".join(re.findall(_LANGUAGES[language].script, words)))
    if language == "russian":
        stems = [re.sub(_FLEETING, "к", stem) for stem in stems]
    return text.fold(" ".join(stem + _MARK for stem in stems))


def stems(words: str, language: str) -> list[str]:
    """Return the terms that an index holds for the stems of a text in this language."""
    return text.analyzer().analyze(stemmed(words, language))


def kin(stem: str, with_prefix: Callable[[str], Iterable[str]]) -> list[str]:
    """Return a stem and those of the index that differ only by an ending. `with_prefix` lists the index's terms.

    Stemmers often cut the forms of one word at different places: işlemler becomes işlem, but işlem becomes işle.
    """
    bare = stem.removesuffix(_MARK)
    if len(bare) < _SHORTEST:
        return [stem]
    found = [stem]
    for term in with_prefix(bare[: max(_SHORTEST, len(bare) - _ENDING)]):
        other = term.removesuffix(_MARK)
        shared = max(end for end in range(len(bare) + 1) if other.startswith(bare[:end]))
        is_cut_elsewhere = shared == min(len(bare), len(other)) or shared >= _SURELY_ONE_WORD
        if term.endswith(_MARK) and is_cut_elsewhere and len(bare) + len(other) - 2 * shared <= _ENDING:
            found.append(term)
    return found


@cache
def function_terms(language: str) -> frozenset[str]:
    """Return the terms of a language's articles, pronouns and the like."""
    return frozenset(text.terms(_LANGUAGES[language].words))


def _of_latin_script(sample: str, least: int) -> list[str]:
    """Return the languages with the most signs in lower-case text, if they have `least` more than English."""
    words = set(sample.split())
    english = len(words & _ENGLISH)
    if english > len(words & _all_function_words()) and (sample.isascii() or _all_letters().isdisjoint(sample)):
        return []
    words = {word.strip(".,:;!?") for word in words}
    if sample.isascii() and words.isdisjoint(_all_function_words()) and not _endings(words, _all_endings()):
        return []
    signs = {
        name: _signs(language, words, sample) for name, language in _LANGUAGES.items() if language.script == _LATIN
    }
    most = max(signs.values())
    # A long text, such as code, has a sign or two by chance.
    if most < least + english + len(words) // 15:
        return []
    return [name for name, count in signs.items() if count == most]


def _signs(language: _Language, words: set[str], sample: str) -> int:
    letters = sum(letter in sample for letter in language.letters)
    return len(words.intersection(language.words.split())) + letters + _endings(words, tuple(language.endings.split()))


def _endings(words: set[str], endings: tuple[str, ...]) -> int:
    return len([word for word in words if len(word) > 5 and word.endswith(endings)])


@cache
def _all_function_words() -> frozenset[str]:
    return frozenset(word for language in _LANGUAGES.values() for word in language.words.split())


@cache
def _all_letters() -> frozenset[str]:
    return frozenset(letter for language in _LANGUAGES.values() for letter in language.letters)


@cache
def _all_endings() -> tuple[str, ...]:
    return tuple(ending for language in _LANGUAGES.values() for ending in language.endings.split())


@cache
def _stemmer(language: str) -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.whitespace())
    builder = builder.filter(Filter.custom_stopword(_LANGUAGES[language].words.split()))
    return builder.filter(Filter.stemmer(language)).build()
