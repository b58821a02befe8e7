pack = "version-1.pack"
tracer = {distance_error = 0.2}
fields = {{footprint = {l = {0, 16}, b = {40, 52}}, distances = {8, 30}}}
halo = {powers = 3, q = 0.7}
