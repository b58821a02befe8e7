"""A survey's likelihood by brute force, from docs/surveys.md alone."""
import numpy as np
from scipy.interpolate import CubicSpline

TO_GALACTIC = np.array([[-0.054875539726, -0.873437108010, -0.483834985808],
                        [0.494109453312, -0.444829589425, 0.746982251810],
                        [-0.867666135858, -0.198076386122, 0.455983795705]])


def on_sphere(longitude, latitude):
    longitude, latitude = np.broadcast_arrays(np.radians(longitude), np.radians(latitude))
    return np.stack([np.cos(longitude) * np.cos(latitude), np.sin(longitude) * np.cos(latitude),
                     np.sin(latitude)], axis=-1)


def direction(ra, dec):
    return on_sphere(ra, dec) @ TO_GALACTIC.T


def angles(u):
    return (np.degrees(np.arctan2(u[..., 1], u[..., 0])) % 360,
            np.degrees(np.arctan2(u[..., 2], np.hypot(u[..., 0], u[..., 1]))))


def gauss(low, high, count, panels=1):
    places, weights = np.polynomial.legendre.leggauss(count)
    step = (high - low) / panels
    starts = low + step * np.arange(panels)[:, None]
    return (starts + step * (places + 1) / 2).ravel(), np.tile(weights * step / 2, panels)


def background(survey, position):
    sun, halo = survey["sun"], survey["halo"]
    tilt = np.arcsin(sun["height"] / sun["distance"])
    x, y, z = np.moveaxis(position - [sun["distance"], 0, 0], -1, 0)
    x, z = x * np.cos(tilt) + z * np.sin(tilt), z * np.cos(tilt) - x * np.sin(tilt)
    yaw, pitch = np.radians([halo.get("yaw", 0), halo.get("pitch", 0)])
    ahead, aside = x * np.cos(yaw) + y * np.sin(yaw), y * np.cos(yaw) - x * np.sin(yaw)
    ahead, up = ahead * np.cos(pitch) - z * np.sin(pitch), z * np.cos(pitch) + ahead * np.sin(pitch)
    soft = halo.get("softness", 0.1)

    def profile(r):
        density = r ** -halo["powers"][0]
        for radius, added in zip(halo.get("breaks", []), np.diff(halo["powers"])):
            density = density * (1 + (r / radius) ** (1 / soft)) ** (-soft * added)
        return density

    density = profile(np.sqrt(ahead ** 2 + (aside / halo.get("p", 1)) ** 2
                              + (up / halo["q"]) ** 2)) / profile(20.0)
    if disk := survey.get("disk"):
        at_sun = sun["distance"] * np.cos(tilt)
        density += disk["density"] * np.exp((at_sun - np.hypot(x, y)) / disk["scale_length"]
                                            - abs(z) / disk["scale_height"])
    return density


def tube(stream, u, position):
    """The stream must have a pole, and its points must be its knots."""
    pole = direction(**stream["pole"])
    points = np.array([at["distance"] * direction(at["ra"], at["dec"]) for at in stream["track"]])
    first, last = (at - at @ pole * pole for at in points[[0, -1]])
    middle = first / np.linalg.norm(first) + last / np.linalg.norm(last)
    ahead = np.cross(pole, middle)
    end = np.arctan2(last @ ahead, last @ middle)
    longitude = np.arctan2(u @ ahead, u @ middle)
    within = np.clip(longitude, -end, end)

    def spline(values):
        return CubicSpline(np.linspace(-end, end, len(values)), values, bc_type="natural")

    def along(values):
        curve = spline(np.log(values if len(values) > 1 else 2 * values))
        return np.exp(curve(within) + (longitude - within) * curve(within, 1))

    away, axis = position - spline(points)(within), spline(points)(within, 1)
    miss2 = (np.cross(away, axis) ** 2).sum(-1) / (axis ** 2).sum(-1)
    fading = (abs(longitude - within) / np.radians(5)) ** 3
    return along(stream["density"]) * np.exp(-miss2 / (2 * along(stream["width"]) ** 2) - fading)


def cloud(values, position):
    away = direction(values["ra"], values["dec"])
    east = direction(values["ra"] + 90, 0)
    e, n, d = ((position - values["distance"] * away) @ axis
               for axis in (east, np.cross(away, east), away))
    size, shear = values["size"], values["shear"]
    return values["density"] * np.exp(-((e / size[0]) ** 2 + ((n - shear[0] * e) / size[1]) ** 2
                                        + ((d - shear[1] * e - shear[2] * n) / size[2]) ** 2) / 2)


def densities(survey, u, distances):
    """By component, ray and distance."""
    u = u[:, None, :]
    position = u * distances[..., None]
    return np.array([background(survey, position),
                     *(tube(stream, u, position) for stream in survey.get("streams", [])),
                     *(cloud(values, position) for values in survey.get("clouds", []))])


def found_share(tracer, depths):
    curve = tracer.get("completeness")
    return np.interp(depths, np.log(curve["distances"]), curve["values"]) if curve else 1


def star_rates(survey, u, r):
    """Stars in a cubic kpc of observed distance, by component and star."""
    error = survey["tracer"]["distance_error"]
    offsets, weights = gauss(-6, 6, 16, 8)
    ratios = np.exp(error * offsets)
    kernel = weights * np.exp(-offsets ** 2 / 2) / np.sqrt(2 * np.pi) * ratios ** 3
    return densities(survey, u, r[:, None] * ratios) @ kernel * found_share(survey["tracer"],
                                                                            np.log(r))


def ray_counts(survey, u, near, far, step=0.02):
    """Stars in a steradian that seem to lie from near to far, by component and ray."""
    error = survey["tracer"]["distance_error"]
    true = np.arange(np.log(near) - 6 * error, np.log(far) + 6 * error, step)
    corners = survey["tracer"].get("completeness", {}).get("distances", [])
    ends = np.log(np.unique(np.clip([near, *corners, far], near, far)))
    seen, weights = np.hstack([gauss(low, high, 4, 500) for low, high in zip(ends, ends[1:])])
    kernel = np.exp(-((true[:, None] - seen) / error) ** 2 / 2) / (error * np.sqrt(2 * np.pi))
    shares = kernel @ (weights * found_share(survey["tracer"], seen)) * np.exp(3 * true) * step
    return np.concatenate([densities(survey, part, np.exp(true)[None]) @ shares
                           for part in np.array_split(u, 1 + len(u) // 5000)], axis=1)


def pixel_rule(nside, pixels, count):
    """Directions in the map's frame, by nested pixel, triangle and node, and a triangle's weights.

    HEALPix's projection keeps areas (Gorski et al. 2005, section 4.4). The triangles lie between a
    pixel's diagonals, so none crosses a ring, or within |z| < 2/3 the meridian of a pixel's centre.
    """
    face, inside = np.divmod(np.asarray(pixels)[:, None, None], nside ** 2)
    x, y = (sum((inside >> 2 * bit + odd & 1) << bit for bit in range(9)) for odd in (0, 1))
    places, weights = gauss(0, 1, count)
    out, along = np.repeat(places, count), np.tile(places, count)
    offsets = 1j ** np.arange(4)[:, None] * out * (1 + 1j * (2 * along - 1)) / 2
    x, y = (x + 0.5 + offsets.real) / nside, (y + 0.5 + offsets.imag) / nside
    north = x + y - face // 4  # in eighths of a turn, on the projection
    stretch = np.minimum(2 - abs(north), 1)
    z = np.where(stretch < 1, np.sign(north) * (1 - stretch ** 2 / 3), north * 2 / 3)
    longitude = 45 * (2 * (face % 4) + (face // 4 != 1) + (x - y) / stretch)
    return (on_sphere(longitude, np.degrees(np.arcsin(z))),
            np.outer(weights, weights).ravel() * out / 2 * np.pi / (3 * nside ** 2))


def circle_rule(ra, dec, radius):
    """Directions and their steradians."""
    radii, weights = gauss(0, np.radians(radius), 10)
    turns = np.arange(24) * 2 * np.pi / 24
    centre, east = direction(ra, dec), direction(ra + 90, 0)
    rings = (np.cos(radii)[:, None, None] * centre + np.sin(radii)[:, None, None]
             * (np.outer(np.cos(turns), east) + np.outer(np.sin(turns), np.cross(centre, east))))
    return rings.reshape(-1, 3), np.repeat(weights * np.sin(radii) * 2 * np.pi / 24, 24)
