from datetime import UTC, datetime

import pytest

from reviewproof.forge.pulls import Account, Pull
from reviewproof.forge.speakers import Pseudonyms, Roles


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@Ann, ask @rita.", "@author, ask @user1."),
        ("Use @property or @ritas", "Use @property or @ritas"),
        ("`@rita` and\n```python\n@rita\n```\n@rita", "`@rita` and\n```python\n@rita\n```\n@user1"),
        ("mail@rita and @rita.setter", "mail@rita and @rita.setter"),
    ],
)
def test_only_mentions_of_the_prs_people_change(text, expected):
    now, people = datetime.now(UTC), (Account("rita"),)
    pull = Pull(1, Account("ann"), "", "", "", now, "", "", "", participants=people)
    assert Pseudonyms(pull, Roles()).text(text) == expected
