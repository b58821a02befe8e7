wedge = 82
defaultArgMapping({...})
area = {{r_min = 16, r_max = 22.5, r_steps = 7, mu_min = 310, mu_max = 419, mu_steps = 9,
         nu_min = -1.25, nu_max = 1.25, nu_steps = 4}}
