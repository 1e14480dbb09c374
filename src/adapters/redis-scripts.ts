// What the Redis store does to a run, each in one atomic script. KEYS are its facts, counts and user text, and
// ARGV[1] is how long it is kept.

const KEEP = `for _, key in ipairs(KEYS) do redis.call("PEXPIRE", key, ARGV[1]) end`;

/** Lua's numbers are doubles and Redis's are binary too, so decimals are added digit by digit. */
const DECIMALS = `
local function align(a, b)
  local aWhole, aPart = string.match(a, "^(%d+)%.?(%d*)$")
  local bWhole, bPart = string.match(b, "^(%d+)%.?(%d*)$")
  local width, scale = math.max(#aWhole, #bWhole) + 1, math.max(#aPart, #bPart)
  local function pad(whole, part)
    return string.rep("0", width - #whole) .. whole .. part .. string.rep("0", scale - #part)
  end
  return pad(aWhole, aPart), pad(bWhole, bPart), width
end

local function exceeds(a, b)
  local x, y = align(a, b)
  return x > y
end

local function add(a, b, sign)
  local x, y, width = align(a, b)
  local digits, carry = {}, 0
  for at = #x, 1, -1 do
    local sum = x:byte(at) - 48 + sign * (y:byte(at) - 48) + carry
    digits[at], carry = sum % 10, math.floor(sum / 10)
  end
  if carry < 0 then return "0" end
  local whole = table.concat(digits, "", 1, width):gsub("^0+(%d)", "%1")
  local part = table.concat(digits, "", width + 1):gsub("0+$", "")
  return part == "" and whole or whole .. "." .. part
end

local function count(name)
  return redis.call("HGET", KEYS[2], name) or "0"
end`;

/** Then "all", or "some" and the facts to look for. */
export const READ = `
local facts = ARGV[2] == "all" and redis.call("SMEMBERS", KEYS[1]) or {}
for at = 3, #ARGV do
  if redis.call("SISMEMBER", KEYS[1], ARGV[at]) == 1 then facts[#facts + 1] = ARGV[at] end
end
${KEEP}
return { facts, redis.call("HGETALL", KEYS[2]), redis.call("SMEMBERS", KEYS[3]) }`;

/** Then how many facts and texts, those facts and texts, and each count's name and value. */
export const MERGE = `${DECIMALS}
local texts = 4 + ARGV[2]
local counts = texts + ARGV[3]
for at = 4, texts - 1 do redis.call("SADD", KEYS[1], ARGV[at]) end
for at = texts, counts - 1 do redis.call("SADD", KEYS[3], ARGV[at]) end
for at = counts, #ARGV, 2 do
  if exceeds(ARGV[at + 1], count(ARGV[at])) then redis.call("HSET", KEYS[2], ARGV[at], ARGV[at + 1]) end
end
${KEEP}`;

/** Then each charge's name, amount and cap, which may be empty. */
export const CHARGE = `${DECIMALS}
local sums = {}
for at = 2, #ARGV, 3 do
  sums[ARGV[at]] = add(count(ARGV[at]), ARGV[at + 1], 1)
  if ARGV[at + 2] ~= "" and exceeds(sums[ARGV[at]], ARGV[at + 2]) then
    return { 0, redis.call("HGETALL", KEYS[2]) }
  end
end
for name, sum in pairs(sums) do redis.call("HSET", KEYS[2], name, sum) end
${KEEP}
return { 1, redis.call("HGETALL", KEYS[2]) }`;

/** The same arguments. */
export const REFUND = `${DECIMALS}
for at = 2, #ARGV, 3 do redis.call("HSET", KEYS[2], ARGV[at], add(count(ARGV[at]), ARGV[at + 1], -1)) end
${KEEP}`;
