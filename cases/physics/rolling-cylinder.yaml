id: rolling-cylinder
category: physics
level: undergraduate
prompt: |
  A solid cylinder rolls without slipping down a slope of angle $\theta$. Derive its acceleration in terms of $g$ and $\theta$, and box the result.
reference: |
  Along the slope, $ma = mg\sin\theta - f$. About the axis, $fR = I a / R$ with $I = \frac{1}{2}mR^2$, so $f = ma/2$.

  $$\boxed{a = \frac{2}{3} g \sin\theta}$$
checks:
  mechanical:
    - {expression: "2*g*sin(theta)/3", weight: 60}
  by_eye:
    - {text: "states the no-slip condition and uses it", weight: 20}
    - {text: "skips no step between the two equations and the result", weight: 20}
