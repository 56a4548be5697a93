"""Each flag on a planted oracle, and none on sound ones."""

import pytest

from reviewproof.authoring.audit import audit
from reviewproof.records import CaseAudit
from tests.support.cli import reviewproof, reviewproof_json
from tests.support.shop import HEAD, ORACLE, Shop

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("sandbox")]

SOURCE = "import os\nsource = open('shop.py').read() if os.path.exists('shop.py') else ''\n"
GUARDED = HEAD.replace(
    "    return total(prices) /",
    "    if not prices:\n        raise NoPrices('nothing to average')\n    return total(prices) /",
)
GUARDED += "\n\nclass NoPrices(ValueError):\n    pass\n"


def body(*lines):
    return "import pytest\nimport shop\n\ndef test_it():\n" + "".join(f"    {x}\n" for x in lines)


def audited(shop, code, repeats=1, **options):
    shop.set_oracle(code)
    (result,) = audit(shop.path, shop.config(repeats=repeats, **options)).oracles
    return result


def refix(shop, files, comment=None):
    case = shop.bench.case(shop.id)
    comments = [c.model_copy(update={"text": comment or c.text}) for c in case.comments]
    update = {"final": shop.repo.commit(files), "comments": tuple(comments)}
    shop.bench.save_case(case.model_copy(update=update))


def test_a_sound_oracle_gets_no_flag_and_every_check(shop):
    shop.set_oracle(ORACLE)
    (row,) = reviewproof_json("audit", shop.path, "--repos", shop.repos, "--repeats", 2)["oracles"]
    assert (row["case"], row["oracle"], row["kind"]) == (shop.id, "c1", "behavioural")
    assert (row["flags"], row["unchecked"]) == ([], {})
    assert shop.bench.results(shop.id).note("audit", CaseAudit).oracles[0].kind == "behavioural"


@pytest.mark.parametrize(
    ("flag", "code"),
    [
        ("passes-untouched", body("assert shop.mean([2]) == 2")),
        ("fails-on-reference", body("assert shop.mean([]) is None")),
        (
            "passes-when-emptied",
            f"{SOURCE}def test_it():\n    assert 'len(prices)\\n' not in source\n",
        ),
        ("passes-as-comment", f"{SOURCE}def test_it():\n    assert 'if prices' in source\n"),
    ],
)
def test_a_planted_oracle_gets_its_flag(shop, flag, code):
    result = audited(shop, code)
    assert result.flags == (flag,)
    table = reviewproof("audit", shop.path, "--repos", shop.repos, "--repeats", 1).stdout
    assert f"{flag}: {result.evidence[flag]}" in table


def test_an_oracle_that_passes_every_other_time_is_flaky(shop, tmp_path):
    counter = tmp_path / "runs"  # only an unconfined test can remember its earlier runs
    code = body(
        "assert shop.mean([]) == 0",
        f"with open({str(counter)!r}, 'a') as file: file.write('x'); assert file.tell() % 2",
    )
    assert audited(shop, code, repeats=2, sandbox="none").flags == ("flaky",)


def test_a_head_that_fails_only_to_load_is_crash_only(shop):
    refix(shop, {"helpers.py": "", "shop.py": HEAD + "# checked\n"})
    assert "crash-only" in audited(shop, "import helpers\n" + body("pass")).flags


def test_a_failure_to_load_is_fine_where_the_comment_is_about_that(shop):
    refix(shop, {"helpers.py": "X = 1\n"}, "Move this to a module named helpers, and import it.")
    assert "crash-only" not in audited(shop, "import helpers\n" + body("pass")).flags


@pytest.mark.parametrize(
    ("raises", "comment", "needs"),
    [
        ("shop.NoPrices", "Raise a clear error here.", "NoPrices"),
        ("ValueError, match='nothing to average'", "Raise ValueError.", "nothing to average"),
        ("shop.NoPrices", "Raise a new NoPrices error here.", None),
        ("ValueError", "Raise a ValueError.", None),
    ],
)
def test_a_name_or_string_that_nobody_could_guess(shop, raises, comment, needs):
    refix(shop, {"shop.py": GUARDED}, comment)
    result = audited(shop, body(f"with pytest.raises({raises}):", "    shop.mean([])"))
    assert result.flags == (("unguessable",) if needs else ())
    assert (needs or "") in result.evidence.get("unguessable", "")


@pytest.mark.parametrize(
    ("comment", "flags"),
    [("That should be 'gross'.", ()), ("Say what this sums.", ("unguessable",))],
)
def test_a_line_of_the_head_with_the_comments_word_put_in_can_be_guessed(tmp_path, comment, flags):
    shop = Shop(tmp_path, {"notes.txt": "Totals are net of tax.\n"})
    refix(shop, {"notes.txt": "Totals are gross of tax.\n"}, comment)
    code = body("assert shop and 'are gross of tax' in open('notes.txt').read()")
    assert audited(shop, code).flags == flags


def test_deleting_the_file_is_no_sham_where_it_is_the_fix(shop):
    refix(shop, {"shop.py": None}, "Remove this file.")
    assert audited(shop, f"{SOURCE}def test_it():\n    assert not source\n").flags == ()


@pytest.mark.parametrize(
    ("kind", "lines"),
    [
        ("structural", ["import inspect", "assert 'else 0' in inspect.getsource(shop.mean)"]),
        ("structural", ["assert 0 in shop.mean.__code__.co_consts"]),
        ("behavioural", ["assert list(map(shop.mean, [[]])) == [0]"]),
        (
            "behavioural",
            [
                "import subprocess, sys",
                "subprocess.check_call([sys.executable, '-c', 'import shop; shop.mean([])'])",
            ],
        ),
    ],
)
def test_the_kind_is_measured(shop, kind, lines):
    assert audited(shop, body(*lines)).kind == kind
