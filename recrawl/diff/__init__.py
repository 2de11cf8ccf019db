"""The word diff, for SQL, the digest and `recrawl diff` alike. Pure, and linear in its input.

`passages` pairs the paragraphs of two texts, `marking` marks the words that differ in each pair,
`significance` weighs them, and `edits` sums the marks up as an `Edit`.
"""
