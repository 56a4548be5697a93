import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewproof.authoring.labels import read_labels
from reviewproof.util.errors import InputError


def read(folder, text):
    (path := folder / "labels.csv").write_bytes(text.encode())
    return [row[1:] for row in read_labels(path)]


@pytest.mark.parametrize(
    "text",
    [
        "case,comment,testable\na,c1,yes\na,c2,no\n",
        "\ufeffCase;Comment;Testable\r\na;c1;TRUE\r\n;;\r\na;c2;FALSE",
        "Our labels, June\n\ncase\tcomment\ttestable\na\tc1\t1\na\tc2\t0\na\tc3\t\n",
        'note, testable, comment, case\n"two\nlines", Y, c1, a\n, n , c2, a\n, n, c2, a\n',
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text) == [("a", "c1", True), ("a", "c2", False)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,c1,yes\n", "no header row"),
        ("case,comment,testable\n", "no row has"),
        ("Title\ncase,comment,testable\na,c1,maybe\n", r"csv:3: .*'maybe'"),
        ("case,comment,testable\na,c1,yes\na,C1,no\n", "csv:3: line 2 gives"),
        ('case,comment,testable\na,"c1,yes\na,c2,no\n', "csv:3: unexpected end"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.slow
@given(
    st.lists(st.tuples(st.text('ab,;\t"\n é'), st.booleans()), min_size=1), st.sampled_from(",;\t")
)
def test_other_columns_never_disturb_the_labels(tmp_path_factory, rows, delimiter):
    writer = csv.writer(text := io.StringIO(), delimiter=delimiter)
    writer.writerow(["text", "case", "comment", "testable"])
    writer.writerows([note, "a", f"c{n}", label] for n, (note, label) in enumerate(rows))
    expected = [("a", f"c{n}", label) for n, (_, label) in enumerate(rows)]
    assert read(tmp_path_factory.getbasetemp(), text.getvalue()) == expected
