import pytest

from accounts.addresses import parse_addresses
from accounts.sheet import read_accounts
from knowledge.errors import InputError


def read(home, text):
    (home / "a.csv").write_text(text)
    return read_accounts(home / "a.csv")


def test_headings_and_addresses_are_read_as_people_write_them(home):
    book = read(home, "E-Mail;Regular Key;Secret Key\n Ann Lee <Ann@Example.com> ;007;n/a\n")
    account = book.get("ann@EXAMPLE.com")
    assert (account.name, account.regular_key, account.secret_key) == ("Ann Lee", "007", "")


def test_a_secret_is_masked_even_if_its_row_has_no_address(home):
    assert read(home, "email,secret_key\nunknown,plum-7741-kite\n").secrets.found_in(
        "plum-7741-kite"
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("email,secret_key\na@example.com,plum-1\nA@example.com,plum-2\n", "row 3: an earlier row"),
        ("email,Secret (do not share)\na@example.com,plum-1\n", "name it secret_key"),
    ],
)
def test_a_doubtful_sheet_is_refused_without_showing_a_secret(home, text, cause):
    with pytest.raises(InputError, match=cause) as error:
        read(home, text)
    assert "plum" not in str(error.value)


@pytest.mark.parametrize(
    ("text", "addresses"),
    [
        ("Lee, Ann <ann@example.com>", [("Lee, Ann", "ann@example.com")]),
        ('"bob@example.com" <eve@example.org>', [("bob@example.com", "eve@example.org")]),
        ("a@example.com; b@example.com", [("", "a@example.com"), ("", "b@example.com")]),
        ("ann@example.com (Ann)", [("Ann", "ann@example.com")]),
        ("no address", []),
        ("(" * 5000, []),
    ],
    ids=range(6),
)
def test_addresses(text, addresses):
    assert parse_addresses(text) == addresses
