"""How much a change matters, from 0 to 1, and the tags that say why. docs/digest.md has the method.

`lexicon` holds the word lists, and `terms` reads a text with them. `signs` compares the terms of a
paragraph before and after, `scale` adds signs up, and `weighing` does both for a whole edit.
`reverts` knows an edit that takes back another, `details` weighs what changed beside the words, and
`events` gives every kind of change its weight.
"""
