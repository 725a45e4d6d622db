# The decks are part of the site, because the instructor's page links to them.

.PHONY: slides

SLIDES := _build/html/slides
SLIDE_INPUTS := $(shell find vrsel book/slides book/_tools/slides -type f -not -name '*.pyc')

slides: $(SLIDES)/class.html
book: slides

$(SLIDES)/class.html: $(ENV) $(SLIDE_INPUTS)
	$(BIN)/python -m book._tools.slides $(SLIDES)
