-- wrk's requests for service_throughput.py. Arguments: the length of a list (0 for none), 1 for labels too, an id prefix.

local size, labelled, prefix
local events, labels = 0, 0
local LABEL_LAG = 2000  -- events; more than are under way, so that a label finds its event
local xs = {}

function init(arguments)
  size, labelled, prefix = tonumber(arguments[1]), arguments[2] == "1", arguments[3]
  for i = 1, 10007 do
    xs[i] = string.format('{"amount": %.2f, "age": %d, "hour": %d, "terminal": "T%d", "country": "C%d"}',
      math.random() * 500, math.random(0, 89), math.random(0, 23), math.random(0, 999), math.random(0, 19))
  end
end

local function event()
  events = events + 1
  return string.format('{"id": "%s-%d", "x": %s}', prefix, events, xs[events % #xs + 1])
end

local function label()
  labels = labels + 1
  return string.format('{"id": "%s-%d", "label": "%s"}', prefix, labels, math.random() < 0.05 and "fraud" or "ok")
end

function request()
  local route, item = "/events", event
  if labelled and events - labels > LABEL_LAG then route, item = "/labels", label end
  local items = {}
  for i = 1, math.max(size, 1) do items[i] = item() end
  local body = size == 0 and items[1] or "[" .. table.concat(items, ", ") .. "]"
  return wrk.format("POST", route, {["Content-Type"] = "application/json"}, body)
end

function done(summary, latency)
  local errors = 0
  for _, count in pairs(summary.errors) do errors = errors + count end
  print(string.format("totals %d %f %d %f", summary.requests, summary.duration / 1e6, errors, latency:percentile(99) / 1e3))
end
