-- RR Lyrae stars of type ab from Pan-STARRS 1 (Sesar et al. 2017), over three quarters of the sky.
-- The completeness is the mean, at |b| > 25, of the maps of Mateu et al. 2020.
tracer = {distance_error = 0.03,
          completeness = {distances = {50, 70, 90}, values = {0.73, 0.52, 0.40}}}

fields = {{footprint = {dec = {-28, 90}}, distances = {10, 80}}}

holes = {
    {b = {-20, 20}},                      -- the Galactic plane
    {l = 0, b = 0, radius = 30},          -- the bulge, and the Sagittarius dwarf behind it
    {ra = 81, dec = -70, radius = 16},    -- the Magellanic Clouds
    {ra = 13, dec = -73, radius = 12},
    {ra = 260.05, dec = 57.92, radius = 1},   -- Draco
    {ra = 227.29, dec = 67.22, radius = 1.5}, -- Ursa Minor
    {ra = 153.26, dec = -1.61, radius = 1.5}, -- Sextans
    {ra = 205.55, dec = 28.38, radius = 0.6}, -- M3
    {ra = 198.67, dec = 17.93, radius = 1},   -- M53 and NGC 5053
    {ra = 211.36, dec = 28.53, radius = 0.5}, -- NGC 5466
    {ra = 322.49, dec = 12.17, radius = 0.5}, -- M15
    {ra = 323.36, dec = -0.82, radius = 0.5}, -- M2
    {ra = 313.37, dec = -12.54, radius = 0.5}, -- M72
    {ra = 189.87, dec = -26.74, radius = 0.5}, -- M68
}

halo = {powers = {2.5, 4}, breaks = {25}, p = 0.9, q = 0.75, yaw = 0, pitch = 0}

streams = {
    {name = "Sagittarius leading", width = 3, knots = {track = 5, width = 2, density = 4},
     track = {{ra = 165, dec = 20, distance = 25}, {ra = 245, dec = -15, distance = 50}}},
    {name = "Sagittarius trailing", width = 2, knots = {track = 5, width = 2, density = 4},
     track = {{ra = 335, dec = -25, distance = 22}, {ra = 65, dec = 15, distance = 35}}},
}

clouds = {{name = "Virgo", ra = 190, dec = 0, distance = 18, size = 4, density = 0.5}}
