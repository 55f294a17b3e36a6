import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from casebase.decoding import text_of

TYPED = st.text(st.characters(exclude_categories=["C"]) | st.sampled_from("\t\n,;"), min_size=1)


def read(data):
    with text_of("t.csv", data) as text:
        return text.read()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@given(TYPED)
@example("temp →\n")
@example("a,#!$\n°C\t#!$,°C ")
def test_unicode_is_read_whatever_it_holds(encoding, text):
    assert read(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "text", ["°C;µm;±\n1;2;3\n", "–;€;½\n", "1,2\n" * 100_000 + "Öl"], ids=range(3)
)
def test_windows_text_need_not_look_like_prose(text):
    assert read(text.encode("cp1252")) == text
