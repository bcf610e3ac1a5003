"""What is known about words before any are indexed: which say little, and which stand for each other.

Frequencies in the index cannot tell this. In a store of twenty memories "please" is as rare as "kubernetes".
"""

from functools import cache

from basecoat.search.text import analyzer

_FILLER = """
above actually after again against ago ahead all almost along already also alright although always amazing another
anybody anymore anyone anything anyway anywhere apparently appreciate aren around ask away awesome back bad basically
because before behind below best better between bit both btw came cannot certainly cheers come completely continue cool
correctly couldn couple currently definitely didn doesn doing don done down during each either else enough entire
especially etc even ever every everybody everyone everything everywhere exactly excellent fairly far feel few fine
first further get give given go gone good got gotten great guess guy hadn happen happy hasn haven hello help hey hi
hmm honestly hope however idea instead isn just keep kind kinda knew know later least less let like likely little
lol look lot love made make many may maybe mean might mind more most much must myself need neither never next nice no
nobody none nope nor not nothing now obviously off often oh ok okay once one only onto other otherwise out over own
per perfect perhaps please plz possible pretty probably proceed properly put quick quite rather really right said same
saw say see seem seen several shouldn simply since some somebody somehow someone something sometimes somewhere soon
sorry sound still stuff supposed sure take taken tell thank thing think though thought through thx together told too
took totally try two under unless until up upon use usually very via want wasn way well went weren whatever whenever
whether while whole within without won wonder wouldn wrong yeah yep yes yet yourself
"""
_GENERAL = """
able accept across add afternoon allow answer app appear application apply approach available avoid base begin big
bottom bring broke broken bug call case cause change check choose clean clear close code common complete consider
contain correct create current data day decide describe detail different directly easy edit end ensure error example
exist expect explain fail failure feature figure file find finish fix follow found friday full function general
handle hard hour implement important improve include info information inside issue item large last leave left line
list live long main matter mention method minute mistake moment monday month morning move name new normal note notice
number old open option order part pass people person pick place plan point prefer previous problem project provide
question ran read ready real reason recent remember remove repo repository require rest result return run second send
set short show side similar simple single small specific start stay step stop suggest support switch system task team
test text three time today tomorrow top turn type understand update user value wait walk week weird word work write
written wrote year yesterday four five six seven eight nine ten twenty hundred thousand twice half ship break
"""
_COMMON = """
access account action address api argument array automatic behavior behaviour block body branch build button class
click client column command comment commit compare component config configuration connect content context convert copy
count cover custom customer date default define delete design dev developer development directory display doc document
documentation drop element empty enable entry environment event extra fast field filter folder form format generate
group header helper hit id import increase index input install integer interface internal job json
key language length level library limit link load local logic loop machine manual map match max message miss mode
model module multiple null object operation output package page parameter parse path pattern performance pr print
process product program property public pull push py query range record refactor reference rename replace report
request response review route row rule save screen script search section select server service setting setup share
size slow sort source split src state status store string structure style table target throw title tool track true
false ts unit url valid variable version view web window wrap
alert assert amount area attempt background bar basic board border box browser calculate card category center chart
collect combine complex compute condition control core cost criteria cut depend direct draft draw drive effect enter
equal exact except execute expose extend external fill final fit flow focus force free fresh front future global grow
guide handler head heavy height hide high history hold home hook ignore image initial insert instance join jump label
land layer layout lead learn light low manage manager mark master member menu merge middle mix mouse multi native
natural nested offer online origin outside owner pair panel paper parent past pay pause period piece plain play port
position post power prepare present press pressure private profile proper protect raise random rate raw reach receive
reduce regular relate release remain remote repeat resolve resource respond reset restore reverse root round safe
sample scale scope separate sequence serve shape shift sign site skip slice smart space special speed stable stack
standard stick straight strong suit summary surface tab tag template term touch trace train tree trigger unique
upper visible visit wide width world
"""
_LANGUAGES = "bash golang java javascript js kotlin php powershell python python3 ruby rust scala swift typescript"
_SAME = """
app application, arg argument, async asynchronous, auth authentication, avg average, bool boolean, char character,
cmd command, col column, config configuration, db database, dep deps dependency, dev development, df dataframe,
dict dictionary, dir directory folder, doc documentation, env environment, err error, func function fn, img image,
info information, init initialize initialise, int integer, js javascript, k8s kubernetes, len length, lib library,
max maximum, min minimum, msg message, num number, obj object, param parameter, perf performance, pkg package,
postgres postgresql, prod production, repo repository, str string, sync synchronize, temp tmp temporary,
ts typescript, util utility, val value, var variable, vuln vulnerability, yaml yml, regex regexp, arr array,
attr attribute, calc calculate, elem element, idx index indices, seq sequence, src source, dest destination,
ext extension, cls class, conn connection, req request, resp response, prev previous, pos position, vec vector,
mat matrix, dim dimension, freq frequency, expr expression, stats statistics, spec specification, admin administrator,
lint linter, log logger, parse parser, format formatter, flaky flake, delete remove, color colour, behavior behaviour,
secret credential, login signin, slow slowly,
break broke broken, build built, buy bought, child children, choose chose chosen, catch caught, find found,
freeze froze frozen, hide hid hidden, lose lost, meet met, pay paid, run ran, send sent, teach taught,
throw threw thrown, write wrote written, go went gone, make made, take took taken, give gave given,
get got, see saw seen, feel felt, begin began, win won, keep kept, spend spent, sell sold, tell told, say said
"""
_RELATED = """
add append insert, add install, create make build generate, get fetch retrieve obtain, remove delete drop strip,
clear reset empty, check test verify validate determine, convert cast transform, change modify update edit,
update upgrade bump, replace substitute, find search locate, show display print, save store write, read load,
run execute launch, start launch begin, stop kill terminate exit quit, close shutdown, merge combine join concatenate,
split separate divide, sort order, copy clone duplicate, unique distinct duplicate, size length, count number,
average mean, largest biggest maximum highest, smallest lowest minimum, last end, empty blank, null none nil,
error exception failure, crash abort, hang freeze stuck deadlock, slow performance, bug defect issue problem,
fix repair resolve, loop iterate, equal same identical, contain include, element item, picture image photo, url link,
path filename, text string, whitespace space, calculate compute, sum total, enable activate, disable deactivate,
dependency package library, deploy release, setting option config, permission privilege, vulnerability cve security,
reverse invert flip, wait sleep pause, plot draw, limit quota, email mail, terminal console shell, matrix array
"""
_CHINESE_SIGNS = "的了是吗呢吧么怎什何哪这那我你们个把被在没请"
_CHINESE_WORDS = ("可以", "应该", "需要", "是否", "多少", "使用")
"""The characters and the words of Chinese that are grammar, or ask a question."""

FILLER, GENERAL, COMMON = 0.05, 0.3, 0.6
"""The weights of the three lists of words that say little."""
_ASIDE = 0.4
"""The emphasis of a word that is not what a question is about."""
_PRIOR = 0.2
"""Any other word's emphasis is its weight raised to this."""


@cache
def _weights() -> dict[str, float]:
    bands = ((_COMMON, COMMON), (_GENERAL + _LANGUAGES, GENERAL), (_FILLER, FILLER))
    return {term: weight for words, weight in bands for term in analyzer().analyze(words)}


@cache
def programming_languages() -> frozenset[str]:
    """Return the terms that name a programming language."""
    return frozenset(analyzer().analyze(_LANGUAGES))


@cache
def _groups() -> dict[str, tuple[str, ...]]:
    groups = [tuple(analyzer().analyze(group)) for group in _SAME.split(",")]
    return {term: group for group in groups for term in group}


@cache
def _relations() -> dict[str, set[str]]:
    relations: dict[str, set[str]] = {}
    for group in map(analyzer().analyze, _RELATED.split(",")):
        for term in group:
            relations.setdefault(term, set()).update(group)
    return relations


def weight(term: str) -> float:
    """Return how much a term says about a topic: 1 for any that is not known to be common."""
    if term.isascii():
        return _weights().get(term, GENERAL if len(term) <= 1 + term.isdigit() else 1)
    if term[0] < "\u0e00":
        return 1
    # Scripts without spaces are cut into characters and pairs, and hiragana mostly spells grammar.
    if term in _CHINESE_WORDS or any("\u3040" <= sign <= "\u309f" or sign in _CHINESE_SIGNS for sign in term):
        return FILLER
    return GENERAL if len(term) == 1 else COMMON


def emphasis(term: str) -> float:
    """Return how much a term counts in ranking. Everyday words count nearly in full, as questions are made of them.

    The name of a language is seldom the subject of a question, and code hardly ever says which language it is in.
    """
    if weight(term) == FILLER or term in programming_languages():
        return _ASIDE
    return float(weight(term) ** _PRIOR)


def variants(term: str) -> tuple[str, ...]:
    """Return the term's abbreviations, spellings and irregular forms, itself among them."""
    return _groups().get(term, (term,))


def related(term: str) -> set[str]:
    """Return words that people often choose in place of this one, though they may mean something else."""
    return _relations().get(term, set())
