-- A broad stream, a narrow one with a negative sigma, and one whose centre is outside the stripe.
wedge = 19
background = { epsilon = 0.995, q = 0.58 }
streams = {
  { epsilon = -0.8, mu = 172, r = 18, theta = 0.9, phi = 2.2, sigma = 5.5 },
  { epsilon = -2.1, mu = 165, r = 24, theta = 2.4, phi = -0.7, sigma = -0.6 },
  { epsilon = -3, mu = 260, r = 90, theta = 1.1, phi = 0.4, sigma = 4 },
}
area = {
  { r_min = 16, r_max = 22.5, r_steps = 24,
    mu_min = 135, mu_max = 230, mu_steps = 32,
    nu_min = -1.25, nu_max = 1.25, nu_steps = 6 },
}
