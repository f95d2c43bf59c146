import pytest

from buddy.text.html import from_html


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<p>10<sup>6</sup> and a_b</p><script>x</script>", "10^6^ and a_b"),
        ("<table><tr><td>a<td>b<tr><td>1<td>2</table>", "| a | b |\n| --- | --- |\n| 1 | 2 |"),
        ("<html><body><p>reply</p></body></html><html><body><p>quoted</p></body></html>", "reply\n\nquoted"),
        ("<div>" * 2000 + "deep", "deep"),
        ("", ""),
    ],
    ids=["raised digits", "no end tags", "two pages", "deep", "empty"],
)
def test_no_text_is_lost_or_misread(html, markdown):
    assert from_html(html).markdown == markdown


def test_the_caller_chooses_the_base_of_links_what_to_skip_and_the_words_for_a_picture():
    html = '<title>T</title><nav>menu</nav><p><a href="b">link</a> <img src="c.png" alt="chart"></p>'
    page = from_html(html, url="https://a.invalid/", skip=["nav"])
    assert (page.title, page.markdown) == ("T", "[link](https://a.invalid/b) ![chart](https://a.invalid/c.png)")
    assert from_html(html, picture="[image: {}]".format).markdown == "menu\n\n[link](b) [image: chart]"
