"""Names that differ only in what nobody can see are one account's."""

import sys
import unicodedata

import pytest

from fewlabels_core.accounts.names import fold_name, tidy_name
from tests.installation import PASSWORD, ok, refused

NAME = "Zoë Lee"
LOOK_ALIKES = [
    *(f"Zo{unseen}ë Lee" for unseen in "\u200b\u200c\u200d\u2060\xad\ufeff\u034f\ufe0f\u202e\U000e0041"),
    *(f"Zoë{space}Lee" for space in ("  ", "\xa0", "\u2009", "\u3000", "\u2028", "\u2800", " \u200b ")),
    *(f"Zoë Lee{end}" for end in (" \u200b", "\u3164", "\u115f", "\u2800", "\ufffc", "\u180e", "\ufff9")),
    "Zoe\u0308 Lee",
    "Zoe\u200b\u0308 Lee",
    "ZOË \uff2c\uff25\uff25",
]
# Persian, Sinhala, Malayalam, a variant kanji, Mongolian, and two emoji.
SPELLED_WITH_INVISIBLES = [
    "\u0639\u0644\u06cc\u200c\u0631\u0636\u0627",
    "\u0dc1\u0dca\u200d\u0dbb\u0dd3",
    "\u0d30\u0d3e\u0d2e\u0d28\u0d4d\u200d",
    "\u845b\U000e0100\u57ce",
    "\u1828\u1820\u1837\u180e\u1820",
    "Kim \U0001f469\u200d\U0001f52c \u2764\ufe0f",
]


def create(site, name):
    return site.admin.post("/users", json={"name": name, "password": PASSWORD})


def sign_in(site, name):
    return site.client().post("/session", json={"name": name, "password": PASSWORD})


def test_every_way_to_an_account_takes_look_alikes_for_one_name(site):
    user, other = ok(create(site, " \ufeffZoe\u200b\u0308\xa0 \u202eLee\u200d")), ok(create(site, "other"))
    assert user["name"] == user["display_name"] == NAME
    secret = ok(site.admin.post("/invitations", json={}))["url"].partition("#")[2]
    for name in ("Zoë\u200b Lee", "auto\u200bmation"):
        account = {"secret": secret, "name": name, "password": PASSWORD}
        assert "taken" in refused(create(site, name), 409)
        assert "taken" in refused(site.client().post("/invitations/accept", json=account), 409)
    for name in LOOK_ALIKES:
        assert "taken" in refused(site.admin.patch(f"/users/{other['id']}", json={"name": name}), 409)
    assert ok(sign_in(site, "zoe\u0308\u2060  lee\u3164"))["id"] == user["id"]
    for name in ("\u200b", "\u3164 \u2800", "\ufe0f\u200d"):
        assert "empty" in refused(create(site, name), 422)


def test_renaming_keeps_the_account(site):
    path = f"/users/{ok(create(site, 'kim'))['id']}"
    for name in ("Kim", "Kim Park"):
        assert ok(site.admin.patch(path, json={"name": name}))["name"] == name
    assert path.endswith(ok(sign_in(site, "kim park"))["id"])
    ok(create(site, "kim"))
    seeded = f"/users/{ok(site.admin.get('/session'))['id']}"
    assert "FEWLABELS_ADMIN_TOKEN" in refused(site.admin.patch(seeded, json={"name": "robot"}), 409)


@pytest.mark.parametrize("name", SPELLED_WITH_INVISIBLES)
def test_scripts_keep_the_invisible_characters_that_they_spell_with(name):
    assert tidy_name(name) == name
    plain = "".join(letter for letter in name if letter not in "\u200c\u200d\u180e\ufe0f\U000e0100")
    assert fold_name(name) == fold_name(plain) != ""


def test_names_that_look_different_stay_apart_and_folding_is_stable():
    names = ["Zoë Lee", "Zoe Lee", "ZoëLee", "Zoë-Lee", "\u0915\u093f", "\u0915\u0940", "\u0915"]
    assert len(set(map(fold_name, names))) == len(names)
    letters = [
        chr(n) for n in range(sys.maxunicode) if unicodedata.category(chr(n)) not in ("Cn", "Co", "Lo")
    ]
    for letter in letters:
        key = fold_name(name := f"a{letter}b")
        assert key == fold_name(key) == fold_name(tidy_name(name)), ascii(name)
