"""What `begin` and `do` make of a person's words.

start       the way through: from the words to the slug, workflow and inputs of a run
reader      which run or workflow the words name, and when to ask. It touches no file.
settings    the inputs and the mode before the text
choices     what the project has that words can name
issues      an issue's number or address among the words
naming      a slug for a run that was given none
unclear     the refusal that asks the person
vocabulary  the common English words that are never a name
"""
