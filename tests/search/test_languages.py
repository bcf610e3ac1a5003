import pytest
from hypothesis import given
from hypothesis import strategies as st

from basecoat.search import languages, text

INFLECTED = {
    "arabic": ("يتم تشغيل الترحيلات يدويا", "ترحيلات"),
    "danish": ("Migreringerne skal altid køres manuelt", "migrering"),
    "dutch": ("Wijzigingen worden handmatig uitgevoerd", "wijziging"),
    "finnish": ("Salasanat tallennetaan aina holvissa", "holvi"),
    "french": ("Les journaux sont conservés trente jours", "journal"),
    "german": ("Datenbanken werden täglich gesichert", "Datenbank"),
    "greek": ("Οι κωδικοί αλλάζουν κάθε μήνα", "ΚΩΔΙΚΟΣ"),
    "hungarian": ("A naplókat soha nem töröljük", "napló"),
    "italian": ("Le migrazioni vengono eseguite a mano", "migrazione"),
    "norwegian": ("Loggene skal aldri slettes", "logg"),
    "portuguese": ("As migrações são executadas manualmente", "migração"),
    "romanian": ("Serverele nu se repornesc în weekend", "serverul"),
    "russian": ("Миграции запускаются вручную", "миграция"),
    "spanish": ("Las migraciones se ejecutan manualmente", "migración"),
    "swedish": ("Loggarna ska aldrig raderas", "logg"),
    "tamil": ("கோப்புகள் தினமும் சேமிக்கப்படும்", "கோப்பு"),
    "turkish": ("Günlükler yalnızca okunur", "GÜNLÜĞÜ"),
}


def confident(ws, query):
    return [hit["id"] for hit in ws.lookup(query, count=False)["hits"] if hit["confident"]]


@pytest.mark.parametrize("language", INFLECTED)
def test_another_form_of_a_word_finds_its_memory(project, language):
    written, asked = INFLECTED[language]
    ws = project.ws
    ws.remember(written, subject="a:one")
    ws.remember("Never deploy on a Friday.", subject="a:two")
    assert language in languages.detect(written)
    assert confident(ws, asked) == ["a:one"]


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("Журнал ошибок хранится неделю", "ошибка"),
        ("Файл настроек лежит рядом", "настройки"),
        ("Заголовки проверяет шлюз", "заголовок"),
        ("Işık sensörü her sabah sıfırlanır", "sensörler"),
        ("Testleri ve derlemeleri sunucu yapar", "derleme"),
        ("Güvenlik için rate limit by user ve by token uygulanır, sınırları aşma", "sınır"),
    ],
)
def test_a_vowel_that_drops_or_a_word_that_looks_english_hides_no_form(project, written, asked):
    project.ws.remember(written, subject="a:one")
    assert confident(project.ws, asked) == ["a:one"]


def test_past_turns_are_stemmed_too(project):
    ws = project.ws
    ws.record([{"session": "s", "id": "1", "role": "user", "text": INFLECTED["russian"][0]}])
    ws.drain(wait=True)
    assert len(confident(ws, "как запускается миграция")) == 1


def test_function_words_are_no_evidence(project):
    ws = project.ws
    ws.remember("Die Migrationen werden nicht von der Pipeline ausgeführt.", subject="db:schema")
    assert confident(ws, "Warum werden die Bilder nicht von der Seite geladen?") == []
    assert ws.recall("Warum werden die Bilder nicht von der Seite geladen?") == []
    assert [item.id for item in ws.recall("Bitte die Migration in der Pipeline ausführen")] == ["db:schema"]


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("İşlem", "işlem"),
        ("İşlem", "islem"),
        ("IŞIK", "ışık"),
        ("Straße", "STRASSE"),
        ("οδός", "ΟΔΟΣ"),
        ("ёлка", "ЕЛКА"),
        ("كَتَبَ", "كتب"),
        ("C++", "cpp"),
        ("c#", "csharp"),
        ("C\uff03", "csharp"),
        ("使用C#编译", "使用 C# 编译"),
        ("ビルドはC++で", "ビルドは C++ で"),
        ("调用getUserName方法", "调用 getUserName 方法"),
        ("בְּדִיקוֹת", "בדיקות"),
    ],
)
def test_spellings_of_one_word_have_the_same_terms(written, asked):
    assert text.terms(written) == text.terms(asked) != []


def test_languages_that_differ_by_a_sign_are_told_apart(project):
    ws = project.ws
    names = {"a:one": "C++", "a:two": "C#", "a:three": "C", "a:four": "F#"}
    for subject, name in names.items():
        ws.remember(f"Format {name} code before a commit.", subject=subject)
    for subject, name in names.items():
        assert ws.lookup(f"format {name} code")["hits"][0]["id"] == subject
    assert text.terms("i++ abc#1 C++17") == ["abc", "1", "cpp", "17"]


@pytest.mark.parametrize(
    "english",
    [
        "Use pnpm, never npm install.",
        "Let the worker die on error",
        "del os.environ[k]; x = 1 + y * 2 - z / 3 if a else b or c",
    ],
)
def test_english_is_stemmed_in_no_other_language(english):
    assert languages.detect(english) == []


@given(st.text(st.characters()), st.sampled_from(sorted(INFLECTED)))
def test_a_stem_never_equals_an_english_term(anything, language):
    assert set(languages.detect(anything)) <= set(INFLECTED)
    assert all(stem.endswith("ᛟ") for stem in languages.stems(anything, language))
