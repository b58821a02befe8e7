model, stars, modfit, wedge = "thick-disk", string.format("stars-%d.txt", 19), true, 19
local box = {}
for name, ends in pairs({r = {16, 22.5}, mu = {135, 230}, nu = {-1, 1}}) do
  box[name .. "_min"], box[name .. "_max"] = unpack(ends)
  box[name .. "_steps"] = math.pow(2, #name)
end
area, streams = {box}, {}
background = {epsilon = tonumber("0.99"), q = 0.56, a = 0.1}
table.insert(streams, {epsilon = -1, mu = 180, r = 20, theta = math.pi, phi = -2, sigma = 3})
optimize = {background = {q = 1}, streams = {{mu = 1, sigma = 1}}}
