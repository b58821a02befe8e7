-- The background alone, to past 87 kpc, where the modified fit turns negative.
wedge = 11
background = { epsilon = 0.9, q = 0.45 }
streams = {
}
area = {
  { r_min = 16, r_max = 24.2, r_steps = 24,
    mu_min = 150, mu_max = 229, mu_steps = 32,
    nu_min = -1.25, nu_max = 1.25, nu_steps = 6 },
}
