"""`make slides`: the lecture decks, as reveal.js pages that need no network.

topics runs one source of book/slides/topics and renders its slides. decks joins them into lectures.
"""
