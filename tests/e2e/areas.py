"""Workunits with any areas, for the tests of soundness."""
STREAM = (-1.5, 170, 20, 1.0, 2.0, 2)


def box(mu=(135, 230), nu=1.25, r=(16, 22.5), steps=(70, 80, 32)):
    return (f"{{ r_min = {r[0]}, r_max = {r[1]}, r_steps = {steps[0]}, mu_min = {mu[0]}, "
            f"mu_max = {mu[1]}, mu_steps = {steps[1]}, nu_min = {-nu}, nu_max = {nu}, "
            f"nu_steps = {steps[2]} }}")


def cut(first, last, nu=1.25):
    return box((first, last), nu, steps=(70, 20, 32))


def model(*areas, streams=(STREAM,), head="wedge = 19; modfit = true", halo=(0.997, 0.56)):
    stream = "{{ epsilon = {}, mu = {}, r = {}, theta = {}, phi = {}, sigma = {} }}"
    return (f"{head}\nbackground = {{ epsilon = {halo[0]}, q = {halo[1]} }}\n"
            f"streams = {{ {', '.join(stream.format(*values) for values in streams)} }}\n"
            f"area = {{ {', '.join(areas or [box()])} }}\n")
