"""The matter's spectrum beside linear theory, and the mass function of its halos."""

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from .picture import Picture
from .sources import Arrays, Source

MEGAPARSEC = 3.0856775814913673e24
BINS_A_DECADE = 5


def unit_of_length(result: Source) -> float:
    """In Mpc/h, in a comoving run that has units; else NaN."""
    known = "omega_matter" in result and "units" in result
    return float(result["units"][0]) / MEGAPARSEC if known else np.nan


def spectrum_of_result(result: Source) -> Arrays:
    """Up to the Nyquist number, beyond which the shells are not whole."""
    shown = slice(1, int(result["spectrum_mesh"]) // 2 + 1)
    unit = unit_of_length(result)
    scale = 1 if np.isnan(unit) else unit
    arrays = {name: result[name][shown] * scale**3 for name in ("power", "linear_power") if name in result}
    noise = np.asarray(result["shot_noise"]) * scale**3
    return arrays | {"k": result["k"][shown] / scale, "shot_noise": noise, "unit": np.array(unit)}


def draw_spectrum(spectrum: Arrays) -> Figure:
    k, plain = spectrum["k"], np.isnan(spectrum["unit"])
    figure = Picture(figsize=(6, 4.5), layout="constrained")
    axes = figure.add_subplot(xlabel="k" if plain else "k (h/Mpc)", xscale="log")
    axes.set_ylabel("power" if plain else "power (Mpc/h)³")
    axes.set_yscale("log", nonpositive="mask")
    axes.plot(k, spectrum["power"], marker="." if len(k) < 60 else "", label="bodies")
    if "linear_power" in spectrum:
        axes.plot(k, spectrum["linear_power"], "--", color="black", label="linear theory")
    axes.axhline(float(spectrum["shot_noise"]), linestyle=":", color="0.5", label="shot noise")
    axes.legend()
    return figure


def growth(scale: float, matter: float, vacuum: float) -> float:
    """Heath's integral (1977), which is 1 today."""

    def mode(end: float) -> float:
        a = end * (np.arange(4096) + 0.5) / 4096
        rates = np.sqrt(matter / np.r_[a, end] ** 3 + (1 - matter - vacuum) / np.r_[a, end] ** 2 + vacuum)
        return float(rates[-1] * end * np.mean((a * rates[:-1]) ** -3))

    return mode(scale) / mode(1)


def watson_fit(result: Source, masses: NDArray[np.float64], density: float) -> NDArray[np.float64]:
    """dn / dlog₁₀ M of friends-of-friends groups (Watson et al. 2013), in the result's units."""
    table = np.asarray(result["input_power"])
    k = np.geomspace(max(table[0, 0], 1e-4), table[-1, 0], 4096)
    power = (
        np.interp(k, *table.T) * growth(*(result[n] for n in ("time", "omega_matter", "omega_lambda"))) ** 2
    )
    x = np.outer(np.cbrt(3 * masses / (4 * np.pi * density)) * unit_of_length(result), k)
    window = 3 * (np.sin(x) - x * np.cos(x)) / x**3
    sigma = np.sqrt((k**3 * power * window**2).sum(axis=1) * np.log(k[1] / k[0]) / (2 * np.pi**2))
    share = 0.282 * ((1.406 / sigma) ** 2.163 + 1) * np.exp(-1.21 / sigma**2)
    return np.asarray(share * density / masses * -np.gradient(np.log(sigma), np.log10(masses)))


def halos_of_result(result: Source) -> Arrays:
    """Small groups take in too many bodies, so masses are corrected as in Warren et al. (2006)."""
    count, mass = result["halos/count"][()], result["halos/mass"][()]
    mass = (mass * (1 - np.maximum(count, 2) ** -0.6))[mass > 0]
    if not len(mass):
        raise ValueError("it has no halos with mass")
    bins = int(np.log10(mass.max() / mass.min()) * BINS_A_DECADE) + 1
    edges = mass.min() * 10 ** (np.arange(bins + 1) / BINS_A_DECADE)
    unit, volume = unit_of_length(result), float(result["box"]) ** 3 if "box" in result else np.nan
    halos = {"edges": edges, "counts": np.histogram(mass, edges)[0], "volume": np.array(volume)}
    if np.isnan(unit):
        return halos
    suns = float(result["units"][1]) / 1.98841e33
    halos |= {"edges": edges * suns, "volume": np.array(volume * unit**3), "unit": np.array(unit)}
    if "input_power" in result and result["linking_length"] == 0.2:
        masses = np.geomspace(edges[0], edges[-1], 100)
        fit = watson_fit(result, masses, result["mass"][()].sum() / volume)
        halos |= {"masses": masses * suns, "fit": fit / unit**3}
    return halos


def draw_halos(halos: Arrays) -> Figure:
    edges, counts, volume = halos["edges"], halos["counts"], float(halos["volume"])
    each = BINS_A_DECADE / (1 if np.isnan(volume) else volume)
    per = " (h/Mpc)³" if "unit" in halos else "" if np.isnan(volume) else " and volume"
    figure = Picture(figsize=(6, 4.5), layout="constrained")
    axes = figure.add_subplot(xlabel="mass (M☉/h)" if "unit" in halos else "mass", xscale="log")
    axes.set_ylabel(f"halos in a decade of mass{per}")
    axes.set_yscale("log", nonpositive="mask")
    middles = np.sqrt(edges[1:] * edges[:-1])
    spread = np.array([np.minimum(np.sqrt(counts), 0.9 * counts), np.sqrt(counts)])
    axes.errorbar(middles, counts * each, spread * each, fmt="o", label="friends of friends")
    if "fit" in halos:
        axes.plot(halos["masses"], halos["fit"], "--", color="black", label="Watson et al. (2013)")
    axes.legend()
    return figure
