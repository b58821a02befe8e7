-- General powers and an aux term; the broken power law uses the same powers.
wedge = 14
background = { epsilon = 0.97, q = 0.71, innerPower = 1.8, outerPower = 2.6,
               a = 3e-9, b = -4e-8, c = 2e-7 }
streams = {
  { epsilon = -1.5, mu = 185, r = 31, theta = 1.9, phi = 1.1, sigma = 3.3 },
}
area = {
  { r_min = 16, r_max = 22.5, r_steps = 24,
    mu_min = 135, mu_max = 235, mu_steps = 32,
    nu_min = -1.25, nu_max = 1.25, nu_steps = 6 },
}
