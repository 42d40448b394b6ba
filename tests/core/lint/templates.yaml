nodes:
  - id: work
    instruction: Work on ${inputs.slug
    label: Empty ${}
    say: Gap ${steps..status}
    skill: Space ${inputs slug}
