id: ice-in-brine
category: physics
level: school
prompt: |
  A cube of fresh-water ice floats in a glass of strong brine. When it has melted, is the level higher, lower or the same? Explain, and end with "Level: " and that one word.
reference: |
  Floating, the cube displaces its own weight of brine. Melted, it is that same weight of fresh water, which is less dense and so takes more room.

  Level: higher
checks:
  mechanical:
    - {matches: '(?i)level:\W*higher', name: says higher}
  by_eye:
    - "compares the density of meltwater with that of the brine"
