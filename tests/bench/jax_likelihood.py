"""The likelihood of docs/model.md as one would write it for JAX, to be timed by samplers.py.

It knows the thick-disk model under the modified fit, on an SDSS stripe without cuts. For speed,
densities are in float, all that no parameter changes is worked out once, and Gauss rules stand for
the grid and for the workunit's nodes.
"""
import re
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)

SUN = 8.5  # kpc
SIDE_NODES = 12  # on each side of a star, along the line of sight
MU_NODES, NU_NODES, MAGNITUDE_NODES = 96, 4, 40
TO_GALACTIC = np.array([[-0.054875539726, -0.873437108010, -0.483834985808],
                        [0.494109453312, -0.444829589425, 0.746982251810],
                        [-0.867666135858, -0.198076386122, 0.455983795705]])
COLOUR_CUT = np.polynomial.Polynomial(
    np.add([561.945007, -16.7343282, 0.109325822, 1.34993610e-3, -1.42044161e-5, 0, 0, 0],
           [8.55878159, -10.4891551, 3.51630757, -0.229741062, 6.72278105e-3, -1.01910181e-4,
            7.82787167e-7, -2.41452056e-9]) / 532)


def on_sphere(longitude, latitude):
    return np.array([np.cos(longitude) * np.cos(latitude), np.sin(longitude) * np.cos(latitude),
                     np.sin(latitude)])


def rotation(degrees, first, second):
    matrix, angle = np.eye(3), np.radians(degrees)
    matrix[first, first] = matrix[second, second] = np.cos(angle)
    matrix[second, first], matrix[first, second] = np.sin(angle), -np.sin(angle)
    return matrix


def gauss_rule(low, high, count):
    places, weights = np.polynomial.legendre.leggauss(count)
    return low + (high - low) * (places + 1) / 2, weights * (high - low) / 2


class Stripe:
    """From a text parameter file. `stars` has l, b and r of those inside its area."""

    def __init__(self, parameters: Path, stars: Path):
        text = parameters.read_text()
        wedge = int(re.search(r"^wedge: (\d+)", text, re.M)[1])
        self.limits = {axis: (float(low), float(high)) for axis, low, high in
                       re.findall(r"^(\w+)\[min,max,steps\]: (.*), (.*),", text, re.M)}
        self.frame = (TO_GALACTIC @ rotation(95, 0, 1) @ rotation(2.5 * wedge - 25, 1, 2)
                      @ rotation(-95, 0, 1))
        rows = np.loadtxt(stars, skiprows=1)
        x, y, z = self.frame.T @ on_sphere(*np.radians(rows[:, :2].T))
        places = {"r": 14.2 + 5 * np.log10(rows[:, 2]), "mu": np.degrees(np.arctan2(y, x)) % 360,
                  "nu": np.degrees(np.arcsin(z))}
        self.stars = rows[np.all([(low <= places[axis]) & (places[axis] <= high)
                                  for axis, (low, high) in self.limits.items()], axis=0)]

    def volume(self):
        """Directions, distances and weights."""
        rules = (gauss_rule(*np.radians(self.limits["mu"]), MU_NODES),
                 gauss_rule(*np.radians(self.limits["nu"]), NU_NODES),
                 gauss_rule(*self.limits["r"], MAGNITUDE_NODES))
        (mu, nu, magnitude), weights = (
            np.reshape(np.meshgrid(*part), (3, -1)) for part in zip(*rules))
        r = 10 ** ((magnitude - 14.2) / 5)
        return (self.frame @ on_sphere(mu, nu), r,
                weights.prod(axis=0) * np.cos(nu) * r ** 3 * np.log(10) / 5)


def sights(directions, r):
    """Directions; each node's true distances and weights; and the disk, blurred by those."""
    offsets, weights = (np.concatenate(part)[:, None] for part in zip(
        gauss_rule(-1.8, 0, SIDE_NODES), gauss_rule(0, 1.8, SIDE_NODES)))
    near = 0.76 + 0.52 / (1 + np.exp(12 - r))
    detected = 0.9402 / (1 + np.exp(1.6171 * (14.2 + 5 * np.log10(r) - 23.5877)))
    s = r * 10 ** (-offsets / 5)
    weights = (weights * (s / r) ** 3 * detected * COLOUR_CUT(r) / (0.36 + near)
               * np.exp(-0.5 * (offsets / np.where(offsets > 0, near, 0.36)) ** 2))
    x, y, z = directions[:, None] * s
    disk = weights * np.exp(-0.285714286 * np.hypot(x - SUN, y) - 1.428571429 * np.abs(z))
    return [jnp.asarray(each, jnp.float32) for each in (directions, s, weights, disk.sum(axis=0))]


def halo(q, directions, s, weights):
    x, y, z = directions
    radius = jnp.sqrt((s * x - SUN) ** 2 + s * s * (y * y + (z / q) ** 2))
    return jnp.sum(weights / (radius * (radius + 12) ** 3), axis=0)


def stream(normals, offsets, directions, s, weights):
    x, y, z = directions
    square = sum((s * (a * x + b * y + c * z) - offset) ** 2
                 for (a, b, c), offset in zip(normals, offsets))
    return jnp.sum(weights * jnp.exp(-0.5 * square), axis=0)


def probabilities(values, recomputes, frame, directions, s, weights, disk):
    """Of each component, not yet normalised."""
    of_halo, of_stream = (jax.checkpoint(each) if recomputes else each for each in (halo, stream))
    share, q = values[:2].astype(jnp.float32)
    rows = [share * of_halo(q, directions, s, weights) + (1 - share) * disk]
    for _, mu, r, theta, phi, sigma in values[2:].reshape(-1, 6):
        centre = r * frame[:, :2] @ jnp.array([jnp.cos(jnp.radians(mu)), jnp.sin(jnp.radians(mu))])
        normals = jnp.array([[jnp.cos(theta) * jnp.cos(phi), jnp.cos(theta) * jnp.sin(phi),
                              -jnp.sin(theta)], [-jnp.sin(phi), jnp.cos(phi), 0]]) / sigma
        rows.append(of_stream(normals.astype(jnp.float32), (normals @ centre).astype(jnp.float32),
                              directions, s, weights))
    return rows


def tables_of(stripe: Stripe):
    """The cells of the volume come first, and then the stars."""
    directions, r, volumes = stripe.volume()
    stars = stripe.stars
    points = sights(np.hstack([directions, on_sphere(*np.radians(stars[:, :2].T))]),
                    np.concatenate([r, stars[:, 2]]))
    return jnp.asarray(stripe.frame), jnp.asarray(volumes), points


def log_likelihood(values, tables, recomputes):
    """With `recomputes`, a gradient works out each node's terms again rather than keep them."""
    frame, volumes, points = tables
    shares, cells = jax.nn.softmax(jnp.concatenate([jnp.zeros(1), values[2::6]])), len(volumes)
    return jnp.sum(jnp.log(sum(share / jnp.sum(row[:cells] * volumes) * row[cells:] for share, row
                               in zip(shares, probabilities(values, recomputes, frame, *points)))))
