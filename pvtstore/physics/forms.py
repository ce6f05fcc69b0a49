"""The forms of the cubic. Each gives Omega_a times alpha, Omega_b and w for every component."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.physics.cubic import compressibility_factor

Coefficients = tuple[Floats, Floats | float, Floats | float]

PR_OMEGAS = (0.4572355289213822, 0.07779607390388846)
_RK_OMEGAS = (0.4274802335403414, 0.08664034996495772)


class Pure(NamedTuple):
    """What a form needs to know of each component."""

    reduced_temperature: Floats
    acentric: Floats
    rackett_z: Floats


class Form(NamedTuple):
    """An equation of state: its coefficients, and whose shifts and interaction parameters it takes."""

    title: str
    coefficients: Callable[[Pure], Coefficients]
    family: str
    shifted: bool = False


def _soave_alpha(m: Floats, reduced_temperature: Floats) -> Floats:
    return np.asarray((1 + m * (1 - np.sqrt(reduced_temperature))) ** 2)


def redlich_kwong(pure: Pure) -> Coefficients:
    """Redlich and Kwong (1949)."""
    return _RK_OMEGAS[0] / np.sqrt(pure.reduced_temperature), _RK_OMEGAS[1], 0.0


def soave(pure: Pure) -> Coefficients:
    """Soave (1972)."""
    m = 0.48 + pure.acentric * (1.574 - 0.176 * pure.acentric)
    return _RK_OMEGAS[0] * _soave_alpha(m, pure.reduced_temperature), _RK_OMEGAS[1], 0.0


def peng_robinson(pure: Pure, revised_above: float = 0.491) -> Coefficients:
    """Peng and Robinson (1976), with their 1978 slope for acentric factors over `revised_above`."""
    w = pure.acentric
    m = np.where(
        w > revised_above,
        0.379642 + w * (1.48503 + w * (-0.164423 + 0.016666 * w)),
        0.37464 + w * (1.54226 - 0.26992 * w),
    )
    return PR_OMEGAS[0] * _soave_alpha(m, pure.reduced_temperature), PR_OMEGAS[1], 1 / 3


def schmidt_wenzel(pure: Pure) -> Coefficients:
    """Schmidt and Wenzel (1980)."""
    w = pure.acentric
    beta = np.full_like(w, 0.26)
    for _ in range(6):
        beta -= (((6 * w + 1) * beta + 3) * beta**2 + 3 * beta - 1) / ((18 * w + 3) * beta**2 + 6 * beta + 3)
    critical_z = 1 / (3 * (1 + beta * w))
    k0 = 0.465 + w * (1.347 - 0.528 * w)
    k = k0 + (5 * np.minimum(pure.reduced_temperature, 1) - 3 * k0 - 1) ** 2 / 70
    omega_a = (1 - critical_z * (1 - beta)) ** 3
    return omega_a * _soave_alpha(k, pure.reduced_temperature), beta * critical_z, w


def zudkevitch_joffe(pure: Pure) -> Coefficients:
    """Redlich-Kwong, with both Omegas fitted to each pure component at its temperature.

    They give it Rackett's saturated liquid volume, and equal liquid and vapour fugacities, at Lee and
    Kesler's vapour pressure. Above the critical temperature they keep their values there.
    """
    tr = np.minimum(pure.reduced_temperature, 1.0)
    pr = reduced_vapour_pressure(tr, pure.acentric)
    z = pr / tr * rackett_volume(tr, pure.rackett_z)

    def ln_phi(z: Floats, a: Floats, b: Floats) -> Floats:
        return np.asarray(z - 1 - np.log(z - b) - a / b * np.log1p(b / z))

    low, high = np.zeros_like(z), z
    for _ in range(48):
        b = (low + high) / 2
        a = z * (z + b) * (1 / (z - b) - 1)
        too_small = ln_phi(z, a, b) > ln_phi(compressibility_factor(a, b, 0.0, "vapour"), a, b) + 1e-11
        low, high = np.where(too_small, b, low), np.where(too_small, high, b)
    return a * tr**2.5 / pr / np.sqrt(pure.reduced_temperature), b * tr / pr, 0.0


def lee_kesler_terms(tr: Floats) -> tuple[Floats, Floats]:
    """Return f0 and f1 of Lee and Kesler's vapour pressure, ln(P / Pc) = f0 + acentric * f1."""
    return (
        5.92714 - 6.09648 / tr - 1.28862 * np.log(tr) + 0.169347 * tr**6,
        15.2518 - 15.6875 / tr - 13.4721 * np.log(tr) + 0.43577 * tr**6,
    )


def reduced_vapour_pressure(tr: Floats, acentric: Floats) -> Floats:
    """Return Lee and Kesler's P / Pc."""
    simple, correction = lee_kesler_terms(tr)
    return np.asarray(np.exp(simple + acentric * correction))


def rackett_volume(tr: Floats, rackett_z: Floats) -> Floats:
    """Return Rackett's saturated liquid volume, in units of R Tc / Pc."""
    return np.asarray(rackett_z ** (1 + (1 - tr) ** (2 / 7)))


FORMS = {
    "pr": Form("Peng-Robinson (1978)", peng_robinson, "PR"),
    "srk": Form("Soave-Redlich-Kwong", soave, "SRK"),
    "rk": Form("Redlich-Kwong", redlich_kwong, "SRK"),
    "zj": Form("Zudkevitch-Joffe", zudkevitch_joffe, "SRK"),
    "pr3": Form("Peng-Robinson (1978) with volume shift", peng_robinson, "PR", shifted=True),
    "srk3": Form("Soave-Redlich-Kwong with volume shift", soave, "SRK", shifted=True),
    "sw": Form("Schmidt-Wenzel", schmidt_wenzel, "PR"),
}
