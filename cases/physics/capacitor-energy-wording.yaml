id: capacitor-energy-wording
category: physics
level: school
variant_of: capacitor-energy
variant: wording
prompt: |
  A flash unit holds 12 V across 470 µF, then empties the capacitor through its lamp. What does the lamp receive in all?

  Reply in JSON with `formula` (in C and V), `final_value` (with its unit) and `pitfall` (one mistake that people make here).
reference: |
  ```json
  {
    "formula": "E = C*V^2/2",
    "final_value": "33.84 mJ",
    "pitfall": "Microfarads must become farads first."
  }
  ```
checks:
  mechanical:
    - {number: "33.84 mJ", tolerance: "1%", field: final_value, weight: 30}
    - {unit: "J", field: final_value, weight: 20}
    - {expression: "C*V**2/2", field: formula, weight: 40}
  by_eye:
    - {text: "names a real pitfall", weight: 10}
