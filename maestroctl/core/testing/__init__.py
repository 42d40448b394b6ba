"""Workflow tests: cases that script a run's answers, played through the real engine. Pure: no file, clock or process.

model     the format of a `*.test.yaml` file
load      read one, and check it against its workflow
play      run one case
judge     compare what happened with what was expected
coverage  the routes and options that no case took
junit     a report as XML
"""
