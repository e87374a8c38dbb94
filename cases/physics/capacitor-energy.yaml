id: capacitor-energy
category: physics
level: school
prompt: |
  A 470 µF capacitor is charged to 12 V. How much energy does it store?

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
