import pytest

from pipeline import run_pipeline
from pipeline.mime.html import render_html


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>a\n  b</p><p>c<br>d</p>", "a b\n\nc\nd"),
        ("<div>a</div><div><br></div><div>b</div>", "a\n\nb"),
        ("<ul><li><p>a</p></ul><ol start=4><li>b<li>c</ol>", "- a\n\n4. b\n5. c"),
        ("<table><tr><td>Qty<td>2<tr><td>Size<td>L</table>", "Qty 2\nSize L"),
        ("<pre>a\n  b</pre>", "a\n  b"),
        ("Send <s>5</s>2 lamps", "Send ~~5~~2 lamps"),
        ('<a href="https://x.example/1">here</a>', "here <https://x.example/1>"),
        ('<a href="https://x.example/">x.example</a>', "x.example"),
        ('<a href="javascript:x()">here</a>', "here"),
        ('<img alt="😞"><img alt="Logo">', "😞"),
        ("<blockquote>mine</blockquote>", "mine"),
        ("<blockquote type=cite>a<blockquote type=cite>b</blockquote></blockquote>", "> a\n> > b"),
        ("<div class=gmail_quote>x<blockquote class=gmail_quote>a</blockquote></div>", "x\n> a"),
        ("<script>x</script><style>p{}</style><!-- y -->a", "a"),
        ("<div style='font-size:0'><p style='font-size:14px'>a</p></div>", "a"),
        ("<div style='font-size:0'><font size=3>a</font></div>", "a"),
        ("<style>.t{font-size:9pt}</style><div style='font-size:0'><p class=t>a</div>", "a"),
        ("<style>span.t{display:none}</style><p class=t>a", "a"),
        ("<style>.t{display:none}@media screen{.t{display:block}}</style><p class=t>a", "a"),
        ("<table bgcolor=navy><tr><td style='color:#fff'>a</table>", "a"),
    ],
)
def test_what_a_reader_sees(html, text):
    assert render_html(html) == (text, False)


@pytest.mark.parametrize(
    "hidden",
    [
        "<p style='DISPLAY: none !important'><b>x</b></p>",
        "<p hidden>x</p>",
        "<p style='visibility:hidden'>x</p>",
        "<p style='opacity:0'>x</p>",
        "<p style='font-size:0px'>x</p>",
        "<p style='max-height:0;overflow:hidden'>x</p>",
        "<p style='position:absolute;left:-9999px'>x</p>",
        "<font color=#FFFFFF>x</font>",
        "<style>.a, #b {display: none}</style><p class='z a'>x</p><p id=b>x</p>",
    ],
)
def test_hidden_text_is_left_out_and_noted(shop, hidden):
    result = run_pipeline(f"<html><body><p>Hello</p>{hidden}</body></html>")
    assert (result["cleaned"], result["reasons"]) == ("Hello", ["HIDDEN_TEXT"])
