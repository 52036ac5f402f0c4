"""With the real sentence model. The questions in data/ are model-written and model-labelled."""

import csv
import os
from dataclasses import replace
from pathlib import Path

import pytest

from knowledge.base import KnowledgeBase
from knowledge.confusion import confusions
from knowledge.embeddings import SentenceModel
from knowledge.errors import InputError
from knowledge.faq import Entry, read_entries
from knowledge.matching.passages import paragraphs_of
from knowledge.matching.semantic import SemanticMatcher
from knowledge.matching.vectors import VectorCache
from knowledge.sample import SAMPLE_PATH
from pipeline.inquiry import inquiry_from_text

SAMPLE = KnowledgeBase(read_entries(SAMPLE_PATH)).matchable
with (Path(__file__).parent / "data/shop_questions.csv").open(encoding="utf-8") as file:
    QUESTIONS = list(csv.DictReader(file))


@pytest.fixture(scope="module")
def fit(sentence_model):
    return lambda entries: SemanticMatcher(entries, VectorCache(sentence_model))


@pytest.fixture(scope="module")
def matcher(fit):
    return fit(SAMPLE)


@pytest.fixture
def reads(sentence_model, monkeypatch):
    seen, read = [], sentence_model.read
    monkeypatch.setattr(sentence_model, "read", lambda tokens: seen.append(tokens) or read(tokens))
    return seen


@pytest.mark.parametrize(("has_keywords", "least"), [(True, 50), (False, 44)])
def test_an_faq_without_examples_finds_paraphrases(fit, has_keywords, least):
    matcher = fit([entry if has_keywords else replace(entry, keywords=()) for entry in SAMPLE])
    found = wrong = 0
    for row in QUESTIONS:
        chosen, wanted = set(matcher.match(row["email"]).chosen), set(row["wanted"].split("|"))
        found += len(chosen & wanted)
        wrong += len(chosen - wanted - set(row["tolerated"].split("|")))
    assert found >= least
    assert wrong <= 2


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("how many days till it ships? can i pay by card?", "shipping_time payment_methods"),
        (
            "I can't remember my password.\n\nIs there a number to ring?",
            "password_reset support_phone",
        ),
        ("Tell me about the warranty and returns.", "warranty_policy return_policy"),
        ("I ordered the wrong thing by mistake. Please stop the order.", "order_cancellation"),
        (
            "My aunt loves you. She has a big garden. Do you deliver to the UK?",
            "international_shipping",
        ),
        ("log line 17 ok\n\n" * 200 + "How do I update the firmware?", "firmware_update"),
        ("Dear Aurora support,\n\nHope you are well.\n\nBest regards,\nKim Post", ""),
        ("Is it blue?\n\nRegards\nJo\n\nPlease return it to the sender. No warranty is given.", ""),
        ("Is it blue?\n\nRegards\nJo\n\nPS: I forgot my password.", "password_reset"),
        ("Hello, Warranty Claim", "warranty_policy"),
        ("what does shipping cost and when are you open", "shipping_cost support_hours"),
        ("Wie lange gilt die Garantie?", "warranty_policy"),
        ("请问可以退货吗", "return_policy"),
        ("Le support mural est-il vendu séparément ?", ""),
        ("Posso pagare la lampada a rate?", ""),
        ("", ""),
        ("\ud800 \0 \u200b ... 12", ""),
    ],
    ids=range(17),
)
def test_each_question_and_nothing_else(matcher, text, keys):
    assert set(matcher.match(text).chosen) == set(keys.split())


def test_an_english_model_does_not_read_other_languages(matcher, sentence_model, reads):
    assert not sentence_model.is_multilingual
    foreign = QUESTIONS[-10:]
    reads.clear()
    assert [matcher.match(row["email"]).chosen for row in foreign] == [()] * 10
    assert reads == []


@pytest.mark.parametrize("count", [1, 2])
def test_a_tiny_faq_is_not_the_answer_to_everything(fit, count):
    matcher = fit([Entry("warranty", "It lasts 31 months."), Entry("returns", "17 days.")][:count])
    assert matcher.match("Is my lamp still under guarantee?").chosen == ("warranty",)
    for off_topic in ("Do you ship to Canada?", "I forgot my password.", "Nice weather."):
        assert matcher.match(off_topic).chosen == ()


def test_examples_teach_entries_whose_keys_say_nothing(fit):
    matcher = fit(
        [
            Entry(
                "faq_1", "See sheet 1.", ("My lamp keeps flickering", "The light goes on and off")
            ),
            Entry("faq_2", "See sheet 2.", ("The speaker has no sound", "I cannot hear anything")),
        ]
    )
    assert matcher.match("The bulb blinks all the time.").chosen == ("faq_1",)
    assert matcher.match("There is no audio.").chosen == ("faq_2",)


def test_a_near_miss_is_shown_apart_from_the_facts(sentence_model, make_pipeline):
    pipeline = make_pipeline(knowledge={"matcher": "semantic"}, knowledge_source=SAMPLE_PATH)
    text = "My speaker came with a dent in it. Will you replace it?"
    outcome = pipeline.decide(inquiry_from_text(text, {}))
    assert (outcome.suggestions, outcome.answers) == (("damaged_delivery",), {})
    assert outcome.verdict == "no_facts"
    assert "Possibly related ====\n* Damaged delivery: Send a photo" in outcome.reply
    assert "Verified facts" not in outcome.reply


def test_a_vague_subject_adds_no_suggestion_to_a_clear_question(matcher):
    assert matcher.match("", "Order 48213").suggested
    assert matcher.match("Is it under warranty?", "Order 48213").suggested == ()


def test_only_new_texts_are_read_after_a_restart(sentence_model, reads, home):
    def restart(entries):
        reads.clear()
        matcher = SemanticMatcher(entries, VectorCache(sentence_model, home, "faq"))
        return len(reads), matcher.match("Can I follow my package online?")

    count, match = restart(SAMPLE)
    assert count > 2 * len(SAMPLE)
    assert restart(SAMPLE) == (0, match)
    assert restart([replace(SAMPLE[0], value="Ours"), *SAMPLE[1:]])[0] == 1
    (cache,) = home.glob("*.npz")
    cache.write_bytes(cache.read_bytes()[:5000])
    assert restart(SAMPLE) == (count, match)


def test_entries_that_say_the_same_are_found(fit):
    twin = Entry("warranty_period", "Every Aurora device has a warranty of two years.")
    assert confusions(SAMPLE, fit) == []
    (found,) = confusions([*SAMPLE, twin], fit)
    assert {found.key, found.taken_for} == {"warranty_policy", "warranty_period"}


def test_the_runtime_reports_to_nobody(sentence_model):
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_without_a_model_auto_says_so_and_semantic_fails(make_pipeline, home, caplog):
    pipeline = make_pipeline(knowledge={"matcher": "auto", "model_path": home})
    assert "chosen by the lexical matcher" in caplog.text
    assert pipeline.decide(inquiry_from_text("any warrenty?", {})).expected_keys == (
        "warranty_policy",
    )
    with pytest.raises(InputError, match=r"has no onnx/model_quantized\.onnx"):
        make_pipeline(knowledge={"matcher": "semantic", "model_path": home})


def test_a_damaged_model_is_named(home):
    for name in ("model.onnx", "tokenizer.json"):
        (home / name).write_text("{")
    with pytest.raises(InputError, match="is damaged, or is not a sentence model"):
        SentenceModel(home)


def test_courtesies_are_left_out():
    mail = (
        "Hi Sam,\nSorry to bother you. It\nbroke. Why?\n- Thanks to the rain\n\nMany thanks\nJo Ng"
    )
    assert paragraphs_of(mail) == [["It broke.", "Why?"], ["Thanks to the rain"]]
