"""From a requirement to an approved design.

sync       the commit that each repository is pinned at
intake     what the person has handed in, and what they left open
documents  what each document must hold; `contract`, `review` and `guides` check the other kinds
receipts   a team's LLD, and whether its approval stands
overview   what the next step, or the person, needs to know of the design so far
"""
