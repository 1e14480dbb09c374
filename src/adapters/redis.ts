// toolmint/redis: runs, rate limits and the cache in Redis, for several processes.

import { sha256 } from "#platform";
import { RUN_TTL_MS } from "../runtime/guards/named-runs.js";
import type { CacheStore, RunCharge, RunStore } from "../runtime/types.js";

/** The part of a client of the `redis` package that is used. */
export interface RedisClient {
  readonly isReady?: boolean;
  eval(script: string, options: { keys: string[]; arguments: string[] }): Promise<unknown>;
  get(key: string): Promise<unknown>;
  set(key: string, value: string, options?: { PX: number }): Promise<unknown>;
}

type Configurable = { withCommandOptions?(options: { timeout: number }): RedisClient };

export interface RedisStoreOptions {
  /** Goes before every key, to keep apart deployments that share a database. */
  prefix?: string | undefined;
  /** How long a run is kept after its last use. Default: 24 hours. */
  runTtlMs?: number | undefined;
}

/** Give it to `createToolset` as `runStore`, as `cacheStore`, or as both. The host connects and closes the client. */
export function redisStore(client: RedisClient, options: RedisStoreOptions = {}): RunStore & CacheStore {
  const { prefix = "", runTtlMs = RUN_TTL_MS } = options;
  if (typeof client?.eval !== "function") throw new TypeError('redisStore needs a client from the "redis" package.');
  if (!Number.isSafeInteger(runTtlMs) || runTtlMs < 1) throw new TypeError("runTtlMs must be a whole number above 0.");

  // Version 6 fails a command that has waited 5 s to be sent, as in a busy process. The toolset has its own limits.
  const patient = (client as Configurable).withCommandOptions?.({ timeout: 0 }) ?? client;

  /** The client would hold a command until it has reconnected, and send it long after its call has ended. */
  async function send<T>(command: () => Promise<T>): Promise<T> {
    if (client.isReady === false) throw new Error("The Redis client is not connected.");
    return command();
  }

  const evaluate = (source: string, keys: string[], args: (string | number)[]) =>
    send(() => patient.eval(source, { keys, arguments: args.map(String) }));
  const rateKey = (key: string) => `${prefix}toolmint:requests:${key}`;

  function script<Reply>(source: string, run: string, args: string[]): Promise<Reply> {
    // The braces put a run's keys in one slot of a cluster.
    const stem = `${prefix}toolmint:run:{${sha256(run)}}`;
    const keys = [`${stem}:facts`, `${stem}:counts`, `${stem}:text`];
    return evaluate(source, keys, [runTtlMs, ...args]) as Promise<Reply>;
  }

  return {
    runTtlMs,
    async readRun(run, wanted) {
      const args = wanted ? [packed(wanted)] : [];
      const [facts, counts, userText] = await script<[string[], string[], string[]]>(READ, run, args);
      return { facts, counts: countsOf(counts), userText };
    },
    async mergeRun(run, { facts, counts, userText }) {
      await script(MERGE, run, [facts, userText, Object.entries(counts).flat()].map(packed));
    },
    async chargeRun(run, charges) {
      const [charged, counts] = await script<[number, string[]]>(CHARGE, run, charges.flatMap(argumentsOf));
      return { charged: charged === 1, counts: countsOf(counts) };
    },
    async refundRun(run, charges) {
      await script(REFUND, run, charges.flatMap(argumentsOf));
    },

    take: (key, { calls, perMs }) => evaluate(TAKE, [rateKey(key)], [calls, perMs]) as Promise<number>,
    async giveBack(key) {
      await evaluate(GIVE_BACK, [rateKey(key)], []);
    },

    get: async (key) => (await send(() => patient.get(prefix + key))) ?? undefined,
    set: (key, value, ttlMs) => send(() => patient.set(prefix + key, value, { PX: Math.ceil(ttlMs || runTtlMs) })),
    mark: (key, name, until) => evaluate(MARK, [prefix + key], [name, until, Date.now()]),
  };
}

/**
 * A list as one argument, since the client spreads its arguments onto the stack. Redis's JSON reader refuses half a
 * surrogate pair, which the client too would replace.
 */
const packed = (texts: readonly string[]) => JSON.stringify(texts.map((text) => text.replace(/\p{Cs}/gu, "\ufffd")));

const argumentsOf = ({ name, amount, max = "" }: RunCharge) => [name, amount, max];

function countsOf(pairs: string[]): Record<string, string> {
  return Object.fromEntries(pairs.flatMap((name, at) => (at % 2 === 0 ? [[name, pairs[at + 1] as string]] : [])));
}

// What the store does to a run, each in one atomic script. KEYS are its facts, counts and user text, and ARGV[1] is
// how long it is kept.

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

/** Then, unless all are wanted, the list of facts to look for. */
const READ = `
local facts = ARGV[2] and {} or redis.call("SMEMBERS", KEYS[1])
for _, fact in ipairs(cjson.decode(ARGV[2] or "[]")) do
  if redis.call("SISMEMBER", KEYS[1], fact) == 1 then facts[#facts + 1] = fact end
end
${KEEP}
return { facts, redis.call("HGETALL", KEYS[2]), redis.call("SMEMBERS", KEYS[3]) }`;

/** Then three lists: the facts, the texts, and each count's name and value. */
const MERGE = `${DECIMALS}
for _, fact in ipairs(cjson.decode(ARGV[2])) do redis.call("SADD", KEYS[1], fact) end
for _, text in ipairs(cjson.decode(ARGV[3])) do redis.call("SADD", KEYS[3], text) end
local counts = cjson.decode(ARGV[4])
for at = 1, #counts, 2 do
  if exceeds(counts[at + 1], count(counts[at])) then redis.call("HSET", KEYS[2], counts[at], counts[at + 1]) end
end
${KEEP}`;

/** Then each charge's name, amount and cap, which may be empty. */
const CHARGE = `${DECIMALS}
local sums = {}
for at = 2, #ARGV, 3 do
  sums[ARGV[at]] = add(count(ARGV[at]), ARGV[at + 1], 1)
  if ARGV[at + 2] ~= "" and exceeds(sums[ARGV[at]], ARGV[at + 2]) then
    ${KEEP}
    return { 0, redis.call("HGETALL", KEYS[2]) }
  end
end
for name, sum in pairs(sums) do redis.call("HSET", KEYS[2], name, sum) end
${KEEP}
return { 1, redis.call("HGETALL", KEYS[2]) }`;

/** The same arguments. */
const REFUND = `${DECIMALS}
for at = 2, #ARGV, 3 do redis.call("HSET", KEYS[2], ARGV[at], add(count(ARGV[at]), ARGV[at + 1], -1)) end
${KEEP}`;

// Rate limits. The key is a list of the times at which requests stop counting, by the server's clock, earliest first.

/** ARGV are the limit's calls and milliseconds. */
const TAKE = `
local time = redis.call("TIME")
local now = time[1] * 1000 + time[2] / 1000
local wait = (redis.call("LINDEX", KEYS[1], "-" .. ARGV[1]) or now) - now
if wait > 0 then return math.ceil(wait) end
redis.call("RPUSH", KEYS[1], math.ceil(now + ARGV[2]))
while tonumber(redis.call("LINDEX", KEYS[1], 0)) <= now do redis.call("LPOP", KEYS[1]) end
redis.call("PEXPIRE", KEYS[1], ARGV[2] + 1)
return 0`;

const GIVE_BACK = `redis.call("RPOP", KEYS[1])`;

/** The cache's `mark`. ARGV are the name, its time, and the time now. */
const MARK = `
local marks, now, latest = cjson.decode(redis.call("GET", KEYS[1]) or "{}"), tonumber(ARGV[3]), 0
marks[ARGV[1]] = tonumber(ARGV[2])
for name, time in pairs(marks) do
  if time <= now then marks[name] = nil else latest = math.max(latest, time) end
end
if latest == 0 then return redis.call("DEL", KEYS[1]) end
return redis.call("SET", KEYS[1], cjson.encode(marks), "PX", latest - now)`;
