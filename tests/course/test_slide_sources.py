"""A slide's numbers come from its code, and a claim that has become false stops the build."""

import pytest

from book._tools.slides.decks import make_lecture
from book._tools.slides.topics import load_topic

TOPIC = """\
## Activity: thirds [4 min, class]

```{hidden}
share = numerator / 3
assert share < 0.5
```

```python
template = "{{ share }}"
```

Answer: It is {{ share | percent(1) }}.

Notes: Or {{ share | number(2) }}.
"""


@pytest.fixture
def topic_path(tmp_path):
    path = tmp_path / "thirds.md"
    path.write_text(TOPIC)
    return path


def test_a_slide_shows_computed_values_and_only_its_visible_code(topic_path):
    (slide,) = load_topic(topic_path, "numerator = 1")
    assert (slide.title, slide.minutes, slide.in_class) == ("Activity: thirds", 4, True)
    assert (slide.answer, slide.notes) == ("<p>It is 33.3%.</p>\n", "<p>Or 0.33.</p>\n")
    assert "{{ share }}" in slide.body and "numerator" not in slide.body


def test_a_false_claim_names_its_slide(topic_path):
    with pytest.raises(AssertionError, match=r"thirds\.md, slide 'Activity: thirds"):
        load_topic(topic_path, "numerator = 2")


def test_a_slide_without_notes_is_rejected(topic_path):
    topic_path.write_text("## Title [1 min]\n\nText.\n")
    with pytest.raises(ValueError, match="Notes: TEXT"):
        load_topic(topic_path, "")


def test_the_slides_must_fill_their_lecture(topic_path):
    slides = load_topic(topic_path, "numerator = 1")
    lecture = {"title": "Thirds", "aims": ["divide"], "homework": "none", "minutes": 9}
    assert [slide.minutes for slide in make_lecture(lecture, slides).slides] == [2, 4, 3]
    for minutes in (6, 45):
        with pytest.raises(ValueError, match=f"minutes={minutes}"):
            make_lecture(lecture | {"minutes": minutes}, slides)
