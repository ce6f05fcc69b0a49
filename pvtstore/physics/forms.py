"""The forms of the cubic. Each gives Omega_a times alpha, Omega_b and w for every component.

All quantities here are dimensionless; Tr is T / Tc. The tests compare every form but Zudkevitch and Joffe's
with thermopack.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.physics.cubic import compressibility_factor

PR_OMEGA_A, PR_OMEGA_B = 0.4572355289213822, 0.07779607390388846
RK_OMEGA_A, RK_OMEGA_B = 0.4274802335403414, 0.08664034996495772


class Coefficients(NamedTuple):
    """Each component's a = omega_a (R Tc)^2 / Pc and b = omega_b R Tc / Pc, and its w. `omega_a` includes alpha(T)."""

    omega_a: Floats
    omega_b: Floats | float
    w: Floats | float


class Pure(NamedTuple):
    """What a form needs to know of each component."""

    reduced_temperature: Floats
    acentric: Floats
    rackett_z: Floats


class CubicForm(NamedTuple):
    """An equation of state: its coefficients, and whose shifts and interaction parameters it takes."""

    title: str
    coefficients: Callable[[Pure], Coefficients]
    family: str
    shifted: bool = False


def _soave_alpha(m: Floats, reduced_temperature: Floats) -> Floats:
    return np.asarray((1 + m * (1 - np.sqrt(reduced_temperature))) ** 2)


def redlich_kwong(pure: Pure) -> Coefficients:
    """Return the coefficients for alpha = Tr^-0.5, which suits gases and is poor for liquids.

    Source: Redlich and Kwong, Chem. Rev. 44 (1949) 233.
    """
    return Coefficients(omega_a=RK_OMEGA_A / np.sqrt(pure.reduced_temperature), omega_b=RK_OMEGA_B, w=0.0)


def soave(pure: Pure) -> Coefficients:
    """Return Redlich and Kwong's coefficients with Soave's alpha, which was fitted to hydrocarbons up to decane.

        alpha = (1 + m (1 - sqrt(Tr)))^2        m = 0.48 + 1.574 acentric - 0.176 acentric^2

    Source: Soave, Chem. Eng. Sci. 27 (1972) 1197.
    """
    m = 0.48 + pure.acentric * (1.574 - 0.176 * pure.acentric)
    return Coefficients(omega_a=RK_OMEGA_A * _soave_alpha(m, pure.reduced_temperature), omega_b=RK_OMEGA_B, w=0.0)


def peng_robinson(pure: Pure, revised_above: float = 0.491) -> Coefficients:
    """Return Peng and Robinson's coefficients, with their 1978 slope for acentric factors w over `revised_above`.

        alpha = (1 + m (1 - sqrt(Tr)))^2
        1976: m = 0.37464 + 1.54226 w - 0.26992 w^2
        1978: m = 0.379642 + 1.48503 w - 0.164423 w^2 + 0.016666 w^3

    Sources: Peng and Robinson, Ind. Eng. Chem. Fundam. 15 (1976) 59; Robinson and Peng, GPA Research Report 28
    (1978).
    """
    w = pure.acentric
    m = np.where(
        w > revised_above,
        0.379642 + w * (1.48503 + w * (-0.164423 + 0.016666 * w)),
        0.37464 + w * (1.54226 - 0.26992 * w),
    )
    return Coefficients(omega_a=PR_OMEGA_A * _soave_alpha(m, pure.reduced_temperature), omega_b=PR_OMEGA_B, w=1 / 3)


def schmidt_wenzel(pure: Pure) -> Coefficients:
    """Return Schmidt and Wenzel's coefficients, in which w is the acentric factor.

        (6w + 1) beta^3 + 3 beta^2 + 3 beta - 1 = 0        Zc = 1 / (3 (1 + beta w))
        Omega_a = (1 - Zc (1 - beta))^3        Omega_b = beta Zc

        up to Tc:  alpha = (1 + k (1 - sqrt(Tr)))^2, with k from `_schmidt_wenzel_slope`
        above Tc:  alpha = 1 - (0.4774 + 1.328 w) ln(Tr)

    Source: Schmidt and Wenzel, Chem. Eng. Sci. 35 (1980) 1503.
    """
    w, tr = pure.acentric, pure.reduced_temperature
    beta = np.full_like(w, 0.26)
    for _ in range(6):  # Newton's method
        beta -= (((6 * w + 1) * beta + 3) * beta**2 + 3 * beta - 1) / ((18 * w + 3) * beta**2 + 6 * beta + 3)
    critical_z = 1 / (3 * (1 + beta * w))
    supercritical = np.maximum(1 - (0.4774 + 1.328 * w) * np.log(tr), 0)
    alpha = np.where(tr > 1, supercritical, _soave_alpha(_schmidt_wenzel_slope(w, tr), tr))
    return Coefficients(omega_a=(1 - critical_z * (1 - beta)) ** 3 * alpha, omega_b=beta * critical_z, w=w)


def _schmidt_wenzel_slope(w: Floats, tr: Floats) -> Floats:
    """Return k, which has one equation up to an acentric factor of 0.4, another from 0.55, and is linear between.

    k0 = 0.465 + 1.347 w - 0.528 w^2 up to w = 0.3671, and 0.5361 + 0.9593 w above it
    light: k = k0 + (5 Tr - 3 k0 - 1)^2 / 70        heavy: k = k0 + 0.71 (Tr - 0.779)^2
    """
    k0 = np.where(w <= 0.3671, 0.465 + w * (1.347 - 0.528 * w), 0.5361 + 0.9593 * w)
    light_slope = k0 + (5 * tr - 3 * k0 - 1) ** 2 / 70
    heavy_slope = k0 + 0.71 * (tr - 0.779) ** 2
    heavy_share = np.clip((w - 0.4) / (0.55 - 0.4), 0, 1)
    return np.asarray((1 - heavy_share) * light_slope + heavy_share * heavy_slope)


def zudkevitch_joffe(pure: Pure) -> Coefficients:
    """Redlich-Kwong, with both Omegas fitted to each pure component at its temperature.

    They give it Rackett's saturated liquid volume, and equal liquid and vapour fugacities, at Lee and
    Kesler's vapour pressure. Above the critical temperature they keep their values there. Sources:
    Zudkevitch and Joffe, AIChE J. 16 (1970) 112; Joffe, Schroeder and Zudkevitch, AIChE J. 16 (1970) 496.

    With the liquid's Z known, the cubic gives A = Z (Z + B) (1 / (Z - B) - 1), and B is found by bisection.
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
    return Coefficients(omega_a=a * tr**2.5 / pr / np.sqrt(pure.reduced_temperature), omega_b=b * tr / pr, w=0.0)


def lee_kesler_terms(tr: Floats) -> tuple[Floats, Floats]:
    """Return f0 and f1 of Lee and Kesler's vapour pressure, ln(P / Pc) = f0 + acentric * f1."""
    return (
        5.92714 - 6.09648 / tr - 1.28862 * np.log(tr) + 0.169347 * tr**6,
        15.2518 - 15.6875 / tr - 13.4721 * np.log(tr) + 0.43577 * tr**6,
    )


def reduced_vapour_pressure(tr: Floats, acentric: Floats) -> Floats:
    """Return a pure component's vapour pressure over Pc: ln(P / Pc) = f0(Tr) + acentric f1(Tr).

    For non-polar fluids, from the boiling point to Tc. Source: Lee and Kesler, AIChE J. 21 (1975) 510. For Reid,
    Prausnitz and Poling's example of ethylbenzene at 347.2 K, `chemicals` gives 13,079 Pa:

    >>> round(36e5 * float(reduced_vapour_pressure(np.array(347.2 / 617.1), np.array(0.299))))
    13079
    """
    simple, correction = lee_kesler_terms(tr)
    return np.asarray(np.exp(simple + acentric * correction))


def rackett_volume(tr: Floats, rackett_z: Floats) -> Floats:
    """Return the saturated liquid volume in units of R Tc / Pc, Z_RA^(1 + (1 - Tr)^(2/7)), for Tr up to 1.

    Sources: Rackett, J. Chem. Eng. Data 15 (1970) 514; Spencer and Danner, the same, 17 (1972) 236. For the API
    Technical Data Book's example of propane at 30 F, `chemicals` gives 531.3 kg/m3:

    >>> m3_per_mol = rackett_volume(np.array(272.03889 / 369.83), np.array(0.2763)) * 8.314463 * 369.83 / 4.248e6
    >>> round(0.04409562 / float(m3_per_mol), 1)
    531.3
    """
    return np.asarray(rackett_z ** (1 + (1 - tr) ** (2 / 7)))


FORMS = {
    "pr": CubicForm("Peng-Robinson (1978)", peng_robinson, "PR"),
    "srk": CubicForm("Soave-Redlich-Kwong", soave, "SRK"),
    "rk": CubicForm("Redlich-Kwong", redlich_kwong, "SRK"),
    "zj": CubicForm("Zudkevitch-Joffe", zudkevitch_joffe, "SRK"),
    "pr3": CubicForm("Peng-Robinson (1978) with volume shift", peng_robinson, "PR", shifted=True),
    "srk3": CubicForm("Soave-Redlich-Kwong with volume shift", soave, "SRK", shifted=True),
    "sw": CubicForm("Schmidt-Wenzel", schmidt_wenzel, "PR"),
}
