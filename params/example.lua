-- SDSS stripe 19: a halo, a thick disk and three tidal streams.
--
-- The values under `start` are the best fit that the MilkyWay@home team and its volunteers found
-- for this stripe (Weiss et al. 2018, ApJS 238, 17). The bounds are ours. To try it:
--
--     starsift simulate params/example.lua --count 50000 --seed 1 -o stars.txt
--     starsift run params/example.lua stars.txt
--
-- docs/model.md explains each parameter. example.txt is the same workunit in the text format.

model = "thick-disk"
modfit = true  -- turnoff stars' spread in brightness changes with distance
wedge = 19     -- the stripe's number
convolve = 120 -- nodes along each line of sight

start = {
  -- epsilon is the halo's share against the disk's, and q is the halo's flattening.
  background = { epsilon = 0.996835018234255, q = 0.565108422310833 },

  -- A stream has exp(epsilon) stars for each star of the background. Its axis crosses the stripe
  -- at longitude mu (degrees), r kpc from the Sun, in the direction theta, phi (radians). Its
  -- width is sigma (kpc).
  streams = {
    { epsilon = -0.358121422715121, mu = 215.061031055193, r = 5.04463576876429,
      theta = 0.490023380647871, phi = 3.01715464625096, sigma = 6.20098404565161 },
    { epsilon = -1.92984684016586, mu = 151.75825210903, r = 21.1488856043935,
      theta = 2.57197619418299, phi = 2.79433769556738, sigma = 1.00193821685654 },
    { epsilon = -0.995422534687567, mu = 137.192973622205, r = 99.3135166957438,
      theta = 1.80806530302117, phi = 0.393070234947073, sigma = 18.4438154730588 },
  },
}

-- Bounds guide a search. They never change an evaluation.
local low = { epsilon = -20, mu = 135, r = 2, theta = 0, phi = 0, sigma = 0.1 }
local high = { epsilon = 20, mu = 230, r = 100, theta = math.pi, phi = math.pi, sigma = 25 }
min = { background = { epsilon = 0.9, q = 0.3 }, streams = { low, low, low } }
max = { background = { epsilon = 1.0, q = 1.0 }, streams = { high, high, high } }

-- The stripe, on the grid that volunteers ran. Further entries would be cuts, taken out of it.
-- Here "r" is a g magnitude, not a distance.
area = {
  { r_min = 16, r_max = 22.5, r_steps = 700,
    mu_min = 135, mu_max = 230, mu_steps = 800,
    nu_min = -1.25, nu_max = 1.25, nu_steps = 320 },
}
