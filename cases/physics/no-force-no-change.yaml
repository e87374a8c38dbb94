id: no-force-no-change
category: physics
level: undergraduate
prompt: |
  Claim: "If the net external force on a system is zero, its kinetic energy cannot change." Prove it, or give a counterexample. End with "Claim: true" or "Claim: false".
reference: |
  Two carts at rest with a compressed spring between them: no external force acts, yet both move once the spring is released. Zero net force fixes the momentum, not the kinetic energy.

  Claim: false
checks:
  mechanical:
    - {matches: '(?i)claim:\W*false', name: rejects the claim}
  by_eye:
    - "gives a concrete system in which the net force really is zero"
    - "separates momentum from kinetic energy"
