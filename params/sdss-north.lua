-- The turnoff stars of SDSS stripes 10 to 23, as MilkyWay@home selected them, under one model of
-- the Galaxy. Give one star file for each stripe, in order. The values below are rough starts.
tracer = "sdss-turnoff"
sun = {distance = 8.5, height = 0} -- MilkyWay@home's

-- Stripes 10 to 13 go deeper, but are cut to the depth of the rest.
local function stripe(number, mu_min, mu_max)
    return {footprint = {stripe = number, mu = {mu_min, mu_max}}, magnitudes = {16, 22.5}}
end

fields = {
    stripe(10, 165, 227), stripe(11, 150, 229), stripe(12, 135, 235),
    stripe(13, 135, 235), stripe(14, 135, 235), stripe(15, 135, 240),
    stripe(16, 135, 240), stripe(17, 135, 235), stripe(18, 135, 240),
    stripe(19, 135, 230), stripe(20, 133, 249), stripe(21, 133, 210),
    stripe(22, 131, 225), stripe(23, 133, 230),
}

-- Star clusters, which the star files leave out.
holes = {
    {stripe = 17, mu = {182.4, 183}, nu = {0.9, 1.25}},
    {stripe = 17, mu = {197, 199}, nu = {0.4, 1.25}},
    {stripe = 18, mu = {197, 198}, nu = {-1.25, -1}},
    {stripe = 22, mu = {207, 209}, nu = {0.8, 1.25}},
    {stripe = 22, mu = {202, 204}, nu = {-0.5, 0.8}},
    {stripe = 23, mu = {207, 209}, nu = {-1.25, -0.8}},
}

-- The breaks are those of Han et al. 2022.
halo = {powers = {2, 3, 4}, breaks = {12, 28}, p = 0.9, q = 0.7, yaw = 0, pitch = 0,
        fixed = {"breaks"}}
disk = {density = 100, scale_length = 3, scale_height = 1}

-- The brightest come first. A faint stream's width is fixed, or it would swell to soak up the
-- halo's misfit.
streams = {
    {name = "Sagittarius", width = 3, knots = {track = 5, width = 3, density = 5},
     track = {{ra = 130, dec = 20, distance = 18}, {ra = 225, dec = -2, distance = 45}}},
    {name = "Faint branch", width = 1.5, fixed = {"width"}, knots = {track = 3, density = 3},
     track = {{ra = 150, dec = 30, distance = 20}, {ra = 210, dec = 15, distance = 40}}},
    {name = "Orphan", width = 0.4, fixed = {"width"}, knots = {track = 3},
     track = {{ra = 163, dec = 0, distance = 20}, {ra = 149, dec = 30, distance = 30}}},
}

-- Set free, its centre leaves the footprint, and it becomes a second halo.
clouds = {
    {name = "Virgo", ra = 190, dec = 0, distance = 14, size = 4, shear = 0, density = 1,
     fixed = {"ra", "dec", "distance"}},
}
