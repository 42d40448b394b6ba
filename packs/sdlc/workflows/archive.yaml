name: archive
title: Publish a feature's documents
description: >
  Copy the feature's documents to <archive.folder>/<feature>/. A file that someone has edited there is kept. With no
  `archive.folder` in the config, nothing is published.

inputs:
  feature:
    default: ${inputs.slug}
    description: the feature, whose documents lie in .maestro/runs/<feature>/

nodes:
  - id: publish
    type: script
    label: Publish the documents
    run: [maestroctl, sdlc, archive, --feature, "${inputs.feature}", --folder, "${config.archive.folder:-}"]
    outputs: {summary: string}

outputs:
  summary: ${steps.publish.outputs.summary}
