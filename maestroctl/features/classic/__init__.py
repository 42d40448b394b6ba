"""Take over a run that the classic engine began.

A classic ledger has no history and no checksum, and people edit it. So what it records is carried over as its word,
the order of its steps is worked out from the graph, and each doubt goes to a person.

    ledger    its layout, and reading it
    unknown   fields that later classic releases added
    sources   the files that it hashed, as they are now
    rows      one step's result, and the choices at gates
    way       the way that one sequence has come
    carry     every sequence, from the top level inwards
    takeover  from that state to one at rest, and the event that holds it
"""
