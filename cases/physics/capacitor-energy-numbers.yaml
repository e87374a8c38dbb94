id: capacitor-energy-numbers
category: physics
level: school
variant_of: capacitor-energy
variant: numbers
prompt: |
  A 220 µF capacitor is charged to 35 V. How much energy does it store?

  Reply in JSON with `formula` (in C and V), `final_value` (with its unit) and `pitfall` (one mistake that people make here).
reference: |
  ```json
  {
    "formula": "E = C*V^2/2",
    "final_value": "134.75 mJ",
    "pitfall": "Microfarads must become farads first."
  }
  ```
checks:
  mechanical:
    - {number: "134.75 mJ", tolerance: "1%", field: final_value, weight: 30}
    - {unit: "J", field: final_value, weight: 20}
    - {expression: "C*V**2/2", field: formula, weight: 40}
  by_eye:
    - {text: "names a real pitfall", weight: 10}
