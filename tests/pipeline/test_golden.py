"""Each mail in mail/ beside what it must become. The mails are model-written."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.shop import files_of, parsed, text_of

MAILS = sorted(Path(__file__).with_name("mail").glob("*.eml"))
each_mail = pytest.mark.parametrize("path", MAILS, ids=lambda path: path.stem)


@each_mail
@pytest.mark.parametrize("line_end", [b"\r\n", b"\n"])
def test_the_result(decide, path, line_end):
    expected = json.loads(path.with_suffix(".expected.json").read_bytes())
    del expected["kind"]
    result = decide(path.read_bytes().replace(b"\r\n", line_end)).as_dict()
    assert {field: result[field] for field in expected} == expected


@each_mail
def test_the_queued_message(decide, queued, path):
    raw = path.read_bytes()
    outcome, message = decide(raw), queued(raw)
    if outcome.route != "agent":
        assert message.endswith(raw)
        return
    draft = parsed(message)
    assert not any(part.defects for part in draft.walk())
    assert (decide(message).subject, text_of(draft)) == (outcome.subject, outcome.reply + "\n")
    assert draft["From"].addresses[0].addr_spec == outcome.customer
    assert set(outcome.attachments) <= set(files_of(draft))


SPLINTERS = [b"\r\n", b"\r\n\r\n", b"--", b'"', b";", b"=?", b"\xff", b"\0", b"<", b"*=", b""]


@settings(max_examples=400)
@given(
    st.sampled_from(MAILS),
    st.lists(
        st.tuples(st.floats(0, 1), st.integers(0, 30), st.sampled_from(SPLINTERS)), max_size=6
    ),
)
def test_a_damaged_mail_never_crashes_a_stage(queued, path, cuts):
    raw = path.read_bytes()
    for share, length, splinter in cuts:
        at = int(share * len(raw))
        raw = raw[:at] + splinter + raw[at + length :]
    verification, route = queued(raw).split(b"\r\n")[:2]
    assert verification.startswith(b"X-Preclean-Verification: ")
    assert b"PIPELINE_ERROR" not in route
