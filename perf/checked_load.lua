-- A wrk script that sends the exchanges of a file in turn and checks every response.
-- A line holds a method, a path, a request body and the expected response body, with tabs between.
-- wrk does not say which request a response answers, so the script counts the bodies that it is
-- owed: a response is good if its status is 200 and a request in flight expects exactly its body.

local threads = {}
local exchanges = {}
local owed = {}
local position = 0

-- Global, so that done() can read them from each thread.
bad = 0
first_bad = ""

function setup(thread)
  table.insert(threads, thread)
end

function init(arguments)
  for line in io.lines(arguments[1]) do
    local method, path, body, expected = line:match("^(.-)\t(.-)\t(.-)\t(.*)$")
    local text = wrk.format(method, path, { Host = wrk.headers.Host }, body ~= "" and body or nil)
    table.insert(exchanges, { text = text, expected = expected })
    owed[expected] = 0
  end
end

function request()
  position = position % #exchanges + 1
  local exchange = exchanges[position]
  owed[exchange.expected] = owed[exchange.expected] + 1
  return exchange.text
end

function response(status, _, body)
  if status == 200 and (owed[body] or 0) > 0 then
    owed[body] = owed[body] - 1
    return
  end
  if bad == 0 then
    first_bad = status .. " " .. (body or ""):sub(1, 300)
  end
  bad = bad + 1
end

function done(summary, latency)
  local total_bad = 0
  for _, thread in ipairs(threads) do
    if thread:get("bad") > 0 then
      total_bad = total_bad + thread:get("bad")
      print("first bad response: " .. thread:get("first_bad"))
    end
  end
  local errors = summary.errors
  print(string.format('result {"requests":%d,"duration_us":%d,"p99_us":%d,"bad":%d,"errors":%d}',
    summary.requests, summary.duration, latency:percentile(99), total_bad,
    errors.connect + errors.read + errors.write + errors.timeout))
end
